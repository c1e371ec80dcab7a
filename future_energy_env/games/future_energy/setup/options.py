"""The options of `load_game("future_energy", ...)`."""

from typing import Annotated, Any

from pydantic import StrictBool, field_validator

from future_energy_env.core.ruleset import BaseOptions
from future_energy_env.games.future_energy.engine.terms import MAX_PLAYERS, Tile
from future_energy_env.io.schema import Name, Whole, fold, one_of, within

MODULES = ("largest_grid", "public_contracts", "new_grounds")
MAX_ROUNDS = 1000

Seat = Annotated[Whole, within(0, MAX_PLAYERS - 1)]


class Options(BaseOptions):
    num_players: Annotated[Whole, within(2, MAX_PLAYERS)] = MAX_PLAYERS
    modules: tuple[Annotated[str, one_of("module", MODULES)], ...] = ()
    routes: Annotated[str, one_of("routes", ["free", "cheapest"])] = "free"
    joint_building: StrictBool = True
    region_bonus: Annotated[str, one_of("region_bonus", ["best_grid", "all_lines"])] = "best_grid"
    cards_before_purchase: StrictBool = True
    max_rounds: Annotated[Whole, within(1, MAX_ROUNDS)] = 40
    # For experiments: a seat's starting contract, a tile or new ground that acts in its first
    # turn, and further cards that it starts with.
    given_contracts: dict[Seat, Name] = {}  # noqa: RUF012 (pydantic copies it)
    given_tiles: dict[Seat, Name] = {}  # noqa: RUF012
    extra_contracts: dict[Seat, Name] = {}  # noqa: RUF012
    extra_public_contracts: dict[Seat, Name] = {}  # noqa: RUF012

    @field_validator("given_tiles")
    @classmethod
    def _normalise_names(cls, tiles: dict[int, str]) -> dict[int, str]:
        return {seat: fold(t) if fold(t) in Tile.labels() else t for seat, t in tiles.items()}

    @field_validator("modules", mode="before")
    @classmethod
    def _read_text(cls, modules: Any) -> Any:
        if not isinstance(modules, str):
            return modules
        return {"all": MODULES, "none": (), "": ()}.get(fold(modules), modules.split(","))

    @field_validator("modules")
    @classmethod
    def _put_in_order(cls, modules: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(module for module in MODULES if module in modules)
