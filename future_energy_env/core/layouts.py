"""The structure behind flat observations and actions, for networks, docs and drawings."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Block:
    """A part of the observation: `count` rows of the same features, starting at `offset`.

    A feature named in `references` points to row r of another block, as (r + 1) / that block's
    count. Zero points to nothing.
    """

    name: str
    count: int
    features: tuple[str, ...]
    references: Mapping[str, str] = field(default_factory=dict)
    offset: int = 0

    @property
    def width(self) -> int:
        return len(self.features)

    @property
    def stop(self) -> int:
        return self.offset + self.count * self.width

    def of(self, observation: Any) -> Any:
        """The block's part of one or many observations, as (..., count, width)."""
        part = observation[..., self.offset : self.stop]
        return part.reshape(*part.shape[:-1], self.count, self.width)


class ObservationLayout(Mapping[str, Block]):
    """The blocks of an observation, by name and in order."""

    def __init__(self, *blocks: Block) -> None:
        self._blocks: dict[str, Block] = {}
        self.size = 0
        for block in blocks:
            self._blocks[block.name] = replace(block, offset=self.size)
            self.size = self._blocks[block.name].stop

    def __getitem__(self, name: str) -> Block:
        return self._blocks[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._blocks)

    def __len__(self) -> int:
        return len(self._blocks)


@dataclass(frozen=True)
class ActionGroup:
    """The actions of one kind: `variants` consecutive ids for each row of the observed `block`.

    A kind that concerns no part of the table has no block, and `variants` actions in all.
    """

    kind: str
    first: int
    count: int
    block: str | None = None
    variants: int = 1


class ActionInfo(NamedTuple):
    kind: str
    block: str | None
    part: int  # the row in that block
    variant: int


class ActionLayout:
    """`layout[action]` says what an action is about; `groups` lists the kinds in order."""

    def __init__(self, groups: Sequence[ActionGroup]) -> None:
        self.groups = tuple(groups)
        self.size = 0
        for group in self.groups:
            if group.first != self.size:
                raise ValueError(f"actions of kind {group.kind} must start at {self.size}")
            self.size += group.count

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, action: int) -> ActionInfo:
        if not 0 <= action < self.size:
            raise IndexError(action)
        group = self.groups[bisect.bisect_right(self.groups, action, key=lambda g: g.first) - 1]
        return ActionInfo(group.kind, group.block, *divmod(action - group.first, group.variants))


@dataclass(frozen=True)
class Board:
    """The names of the sites, and each link's two ends, in the order of the observation's rows."""

    sites: tuple[str, ...]
    links: tuple[tuple[int, int], ...]
