"""The structure behind flat observations and actions, for networks, docs and drawings."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.io.errors import OptionError

BYTE_SCALE = 255  # the byte that stands for 1.0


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
    def feature_names(self) -> tuple[str, ...]:
        """The features that are no references: the columns of `Entities.features`."""
        return tuple(name for name in self.features if name not in self.references)

    @property
    def stop(self) -> int:
        return self.offset + self.count * self.width

    def of(self, observation: Any) -> Any:
        """The block's part of one or many observations, as (..., count, width)."""
        part = observation[..., self.offset : self.stop]
        return part.reshape(*part.shape[:-1], self.count, self.width)


class Entities(NamedTuple):
    """One block as arrays, of the observations' own kind: NumPy, torch or JAX."""

    features: Any
    """Floats, (..., rows, len(feature_names)): the block's columns, without its references."""
    references: dict[str, Any]
    """By column: integers, (..., rows). Each is a row of the block referred to, or -1 for none."""
    exists: Any
    """Booleans, (..., rows). False for padding, such as an empty seat or an unused link."""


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

    def entities(self, observations: Any) -> dict[str, Entities]:
        """Each block of one or many observations, with its references decoded to row numbers.

        It takes NumPy, torch and JAX arrays, and works under `jax.jit` and in an ONNX export.
        """
        self._check_shape(observations)
        if _is_bytes(observations):
            raise OptionError("observations: these are bytes; call to_floats on them first")
        return {name: self._decode(block, block.of(observations)) for name, block in self.items()}

    def to_floats(self, observations: NDArray[np.uint8]) -> NDArray[np.float32]:
        """A compact batch's observations as floats again, in a new array.

        References, zeros and ones come back exactly, and all else to within 0.002.
        """
        self._check_shape(observations)
        if not _is_bytes(observations):
            raise OptionError(f"observations: expected uint8, not {observations.dtype}")
        floats: NDArray[np.float32] = np.divide(
            np.asarray(observations), BYTE_SCALE, dtype=np.float32
        )
        for block in self.values():
            for name, target in block.references.items():
                column = block.of(floats)[..., block.features.index(name)]
                column[:] = (column * self[target].count).round() / self[target].count
        return floats

    def _check_shape(self, observations: Any) -> None:
        if (shape := tuple(getattr(observations, "shape", ())))[-1:] != (self.size,):
            given = shape or type(observations).__name__
            raise OptionError(f"observations: expected an array (..., {self.size}), not {given}")

    def _decode(self, block: Block, rows: Any) -> Entities:
        references = {}
        for name, target in block.references.items():
            number = (rows[..., block.features.index(name)] * self[target].count).round() - 1
            references[name] = number.long() if hasattr(number, "long") else number.astype(int)
        columns = [block.features.index(name) for name in block.feature_names]
        # Padding is all zero. A block of one row has none.
        exists = rows.sum(-1) > (0 if block.count > 1 else -1)
        return Entities(rows[..., columns] if references else rows, references, exists)


def _is_bytes(observations: Any) -> bool:
    return str(observations.dtype).endswith("uint8")


def to_bytes(floats: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Floats in [0, 1] as a compact batch holds them: times 255, and rounded."""
    rounded: NDArray[np.float32] = np.rint(floats * np.float32(BYTE_SCALE))
    return rounded.astype(np.uint8)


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
