"""The options of `load_game("power_grid", ...)`."""

from typing import Annotated, Any

from pydantic import StrictBool, field_validator

from future_energy_env.core.ruleset import BaseOptions
from future_energy_env.games.power_grid.engine.terms import MAX_PLAYERS, FirstCity
from future_energy_env.io.schema import Name, Whole, fold, one_of, within
from future_energy_env.io.shapes import Hint

MAX_ROUNDS = 1000
STEP_CARD = "step3"

# Where the published rules and the French summary differ: each option's two values, in that order.
DIFFERENCES = {
    "winner": ("powered", "connected"),
    "end": ("after_building", "after_round"),
    "building": ("through_any", "through_full"),
    "two_players": ("long", "short"),
    "obsolete": ("up_to_network", "below_network"),
    "step2": ("after_building", "at_once"),
    "step3": ("next_phase", "at_once"),
    "next_chooser": ("turn_order", "clockwise"),
    "scrapping": ("older", "any"),
    "first_round": ("must_buy", "may_pass"),
    "no_sale": ("replace_lowest", "nothing"),
    "first_city": ("empty_if_any", "empty_only"),
}

Seat = Annotated[Whole, within(0, MAX_PLAYERS - 1)]


def _either(option: str) -> Any:
    return one_of(option, DIFFERENCES[option])


class Options(BaseOptions):
    num_players: Annotated[Whole, within(2, MAX_PLAYERS)] = 4
    # By default the component file's first.
    map: Annotated[Name, Hint(choices=("germany", "usa"))] | None = None
    max_rounds: Annotated[Whole, within(1, MAX_ROUNDS)] = 60
    ask_forced: StrictBool = False
    strict_storage: StrictBool = False

    # Each of these follows `rules` unless it is set itself.
    rules: Annotated[str, one_of("rules", ["published", "summary"])] = "published"
    winner: Annotated[str, _either("winner")] | None = None
    end: Annotated[str, _either("end")] | None = None
    building: Annotated[str, _either("building")] | None = None
    two_players: Annotated[str, _either("two_players")] | None = None
    obsolete: Annotated[str, _either("obsolete")] | None = None
    step2: Annotated[str, _either("step2")] | None = None
    step3: Annotated[str, _either("step3")] | None = None
    next_chooser: Annotated[str, _either("next_chooser")] | None = None
    scrapping: Annotated[str, _either("scrapping")] | None = None
    first_round: Annotated[str, _either("first_round")] | None = None
    no_sale: Annotated[str, _either("no_sale")] | None = None
    first_city: Annotated[str, one_of("first_city", FirstCity.labels())] | None = None

    # A given set-up. Chance decides whatever is left out.
    regions: tuple[Name, ...] | None = None
    order: tuple[Seat, ...] | None = None
    deck: tuple[Whole, ...] | None = None
    deck_after_step3: tuple[Whole, ...] | None = None
    # For experiments: a plant that only this seat may offer, and for which nobody else may bid.
    reserved_plants: dict[Seat, Whole] = {}  # noqa: RUF012 (pydantic copies it)

    @field_validator("regions", "order", "deck", "deck_after_step3", mode="before")
    @classmethod
    def _read_list(cls, items: Any, info: Any) -> Any:
        if isinstance(items, str):
            items = items.split(",")
        if info.field_name != "deck" or not isinstance(items, list | tuple):
            return items
        return items[:-1] if items and fold(items[-1]) == STEP_CARD else items

    def in_force(self, difference: str) -> str:
        return getattr(self, difference) or DIFFERENCES[difference][self.rules == "summary"]

    def follows_summary(self, difference: str) -> bool:
        return self.in_force(difference) == DIFFERENCES[difference][1]
