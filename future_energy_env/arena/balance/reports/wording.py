"""`Wording`: figures, settings and agents in the game's own words, and how sure a finding is."""

import contextlib
import fnmatch
import functools
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.arena.balance import measures
from future_energy_env.arena.balance.effects import CLEAR, INCONCLUSIVE, NEGLIGIBLE, PairedEffect
from future_energy_env.arena.balance.measures import Measure, ordinal
from future_energy_env.arena.balance.series import RETRAINED
from future_energy_env.arena.balance.variants import COMPONENTS
from future_energy_env.arena.runs.reports.document import Figure
from future_energy_env.arena.runs.reports.words import capital, counted, joined, number, spaced
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.balance_hooks import BalanceHooks
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.rule import HOUSE_RULE
from future_energy_env.core.state import ADJUSTMENTS
from future_energy_env.io.components import get_value
from future_energy_env.io.errors import InputError
from future_energy_env.io.per_seat import per_seat_keys
from future_energy_env.io.schema import fold, show_value


class _Described(NamedTuple):
    word: str
    introduction: str


# The agents that reports describe, by a pattern for their specs.
_AGENTS = {
    "greedy": ("simple", "a weak computer player that takes what looks best at once"),
    r"ppo.*|.*\.onnx.*": ("trained", "a strong computer player, trained on many games"),
    "guided.*": ("expert", "a strong computer player, trained and also looking ahead"),
    "(is)?mcts.*": ("searching", "a computer player that looks ahead by trying moves out"),
    "random": ("random", "a computer player that moves at random"),
    RETRAINED: (RETRAINED, "a trained computer player that has had time to adapt to the change"),
}
UNCHANGED_RULES = "keeping the rules as they are"
_SURENESS = ((0.001, "all but certain"), (0.01, "very likely"), (1.0, "likely"))
_NAMES = {
    measures.ROUNDS.key: "rounds in a game",
    measures.SCORE.key: "a player's final {}",
    measures.MARGIN.key: "the winner's lead, in {}",
    measures.SPREAD.key: "the gap from first to last, in {}",
    measures.LEAD_CHANGES.key: "changes of leader",
    measures.COMEBACKS.key: "wins from behind at halfway",
}


class Subject(NamedTuple):
    """The figure that a headline is about."""

    change: str  # the label of a variant, a gift or a restriction; "" for the unchanged game
    agent: str
    measure: Measure


class Answer(NamedTuple):
    """What one part of a run puts at the top of the report."""

    headline: str
    sentences: Sequence[str] = ()  # the first says how sure the headline is
    chart: Figure | None = None
    subject: Subject | None = None  # for --boards, which says whether it holds on each


def percent(share: float) -> str:
    """In whole numbers, but never 0% for something that happens."""
    return "under 1%" if 0 < share < 0.005 else number(share, is_share=True, digits=0)


def amount(value: float, has_cents: bool = False) -> str:
    """With two or three significant digits."""
    digits = 0 if abs(value) >= 20 else 1 if abs(value) >= 0.1 and not has_cents else 2
    return number(value, digits=digits)


def currency_in(phrase: str) -> str:
    """The "€" of "pay €{} in tolls", or nothing."""
    return "".join(re.findall(r"([€$£])\{\}", phrase))


def sureness(p_value: float) -> str:
    """For a clear finding, from its corrected p-value."""
    return next(word for limit, word in _SURENESS if p_value <= limit)


def how_sure(verdict: str, p_value: float = 1.0, deals_needed: int | None = None) -> str:
    """The sentence that follows a headline, from the verdict on its effect."""
    if verdict == INCONCLUSIVE:
        return f"How sure: not yet.{would_settle(deals_needed)}"
    if verdict == CLEAR:
        return f"How sure: {sureness(p_value)}."
    return f"How sure: {'very' if verdict == NEGLIGIBLE else 'nothing was measured'}."


def would_settle(deals: int | None) -> str:
    return f" About {deals:,} deals would settle it." if deals else ""


def still_possible(effect: PairedEffect) -> tuple[str, str] | None:
    """Why it is inconclusive: how large it could be, and the size from which it would matter."""
    if not effect.negligible < effect.at_most < math.inf:
        return None
    scale, digits = (100, 1) if effect.measure.is_share else (1, 2)
    most = math.ceil(effect.at_most * scale * 10**digits) / 10**digits
    return number(most, digits=digits), number(effect.negligible * scale, digits=digits)


def rule_name(house_rule: object) -> str:
    """The "Trade" of a stored "Trade@1c07"."""
    return str(house_rule).partition("@")[0]


def without_range(value: float) -> Estimate:
    """For a chart's bar that shows no interval."""
    return Estimate(value, -math.inf, math.inf, 0, 0)


def _rounded(before: float, after: float, has_cents: bool) -> tuple[str, str, str]:
    """Both values and their difference, with just enough digits to show that."""
    gap = abs(after - before)
    digits = 0 if gap >= 3 else 1 if gap >= 0.1 and not has_cents else 2
    shown = abs(round(after, digits) - round(before, digits))
    return number(before, digits=digits), number(after, digits=digits), number(shown, digits=digits)


def shares_compared(before: float, after: float) -> str:
    """As in "31% of games instead of 25%"."""
    if percent(before) == percent(after):
        return f"{percent(after)} of games, as before"
    return f"{percent(after)} of games instead of {percent(before)}"


class Wording:
    """Without its game, as for a user's own that was not named, a run is told in plain keys."""

    def __init__(self, run: StoredRun, game: Game | None) -> None:
        self.game, self.hooks = game, game.ruleset.balance_hooks() if game else BalanceHooks()
        self.unit, self.seats = self.hooks.glossary.score, run.settings["options"]["num_players"]
        self._usual = {**run.settings["components"], **run.settings["options"]}
        self._specs = {entrant.name: entrant.agent for entrant in run.entrants}
        self._variants = {c.label: c for c in run.conditions if "changes" in c.details}

    # Agents.

    def _known(self, agent: str) -> _Described | None:
        spec = fold(self._specs.get(agent, agent))
        found = (words for pattern, words in _AGENTS.items() if re.fullmatch(pattern, spec))
        return next(map(_Described._make, found), None)

    def agent(self, agent: str) -> str:
        """For a legend or a heading: "greedy (simple)"."""
        known = self._known(agent)
        if known and known.word == agent == "random":
            return "a random player"
        return f"{agent} ({known.word})" if known and known.word != agent else agent

    def players(self, agent: str) -> str:
        """As in "simple players (greedy)"."""
        return self._called(agent, "players") or f"copies of {agent}"

    def one_player(self, agent: str) -> str:
        """As in "one simple player (greedy)"."""
        return f"one {self._called(agent, 'player') or agent}"

    def _called(self, agent: str, noun: str) -> str | None:
        if not (known := self._known(agent)):
            return None
        return f"{known.word} {noun}" if known.word == agent else f"{known.word} {noun} ({agent})"

    def introduced(self, agent: str) -> str:
        return f"{agent}, {known.introduction}" if (known := self._known(agent)) else agent

    def evidence(self, agent: str, games: int, each: str = "") -> str:
        """As in "It rests on 400 games each way, played by greedy, a simple ..."."""
        played = " ".join(filter(None, [counted(games, "game"), each]))
        is_weak = (known := self._known(agent)) and known.word in ("simple", "random")
        doubt = " Strong players may find otherwise." if is_weak else ""
        return f"It rests on {played}, played by {self.introduced(agent)}.{doubt}"

    # Changes.

    @functools.cached_property
    def per_seat_keys(self) -> set[str]:
        """The options and dotted component keys that can treat the seats differently."""
        keys: set[str] = set()
        if self.game:
            keys.update(map(".".join, per_seat_keys(self.game.ruleset.components_schema)))
        for gift, seat in itertools.product(self.hooks.interventions, range(self.seats)):
            with contextlib.suppress(InputError):  # that seat has such a thing already
                keys.update(gift.changes(seat))
        return keys

    def changes(self, label: str) -> Mapping[str, Any]:
        return self._variants[label].details["changes"] if label in self._variants else {}

    def options(self, label: str) -> Mapping[str, Any]:
        """Those of a variant, or else of the unchanged game."""
        return self._variants[label].rules["options"] if label in self._variants else self._usual

    def change(self, label: str) -> str:
        """As in "raising a line's price from €1 to €3"."""
        if not (changes := self.changes(label)):
            return label
        told = []
        if HOUSE_RULE in map(fold, changes):
            options = self.options(label)
            own = [key for key in changes if key in options.keys() - {*self._usual, HOUSE_RULE}]
            values = ", ".join(f"{key}={changes[key]}" for key in own)
            name = rule_name(options.get(HOUSE_RULE, "")) + f" ({values})" * bool(own)
            if name or HOUSE_RULE in self._usual:
                told.append(f"the house rule {name}" if name else "dropping the house rule")
            changes = {k: v for k, v in changes.items() if k not in own and fold(k) != HOUSE_RULE}
        told += (self._setting(key, value) for key, value in changes.items())
        return joined(filter(None, told)) or UNCHANGED_RULES

    def _setting(self, key: str, value: Any) -> str:
        """Empty for the value that is in force already."""
        if fold(key) == COMPONENTS:
            return f"playing with {value if isinstance(value, str) else 'other components'}"
        name, form = self.setting_name(key)
        try:
            usual = get_value(self._usual, key)
        except InputError:  # one seat's entry of an amount that all seats shared, or a new key
            table, _, _ = key.rpartition(".")
            usual = get_value(self._usual, table) if table else None
            usual = usual if isinstance(usual, int) else None
        if value == usual:
            return ""
        if isinstance(value, bool):
            return f"playing {'with' if value else 'without'} {name}"
        new = _in_form(value, form)
        if usual in (None, {}, []):
            return f"setting {name} to {new}"
        verb = "changing"
        if isinstance(value, int | float) and isinstance(usual, int | float):
            verb = "raising" if value > usual else "lowering" if value < usual else verb
        if isinstance(value, list) and isinstance(usual, int):
            return f"setting {name} to {new} by seat (now {_in_form(usual, form)} each)"
        return f"{verb} {name} from {_in_form(usual, form)} to {new}"

    def setting_name(self, key: str) -> tuple[str, str]:
        """A phrase for it, and the form of its values."""
        parts = key.split(".")
        settings = {"num_players": ("the number of players", "{}"), **self.hooks.glossary.settings}
        for pattern, (name, form) in settings.items():
            wanted = pattern.split(".")
            if not all(map(fnmatch.fnmatchcase, map(fold, parts), wanted)):
                continue
            if len(parts) == len(wanted):
                return name.format(*(parts[n] for n, p in enumerate(wanted) if p == "*")), form
            is_entry = len(parts) == len(wanted) + 1 and parts[-1].isdecimal()
            if is_entry and pattern in self.per_seat_keys:
                return f"{name}, for the {ordinal(int(parts[-1]))} seat,", form
        return spaced(key) if len(parts) == 1 else key, "{}"

    def gift(self, label: str) -> str:
        """As in "the gas tile" and "the contract C05"."""
        named = (g for g in self.hooks.interventions if g.label == label and g.name.islower())
        return next((f"the {gift.name} {gift.group}" for gift in named), f"the {label}")

    def move(self, name: str) -> str:
        """As in "buying a contract"."""
        doing = (kind.doing for kind in self.hooks.moves if kind.name == name)
        return next(doing, f"playing “{spaced(name)}”")

    # Measures.

    def source(self, key: str) -> str:
        usual = "the house rule" if key == ADJUSTMENTS else spaced(key)
        return self.hooks.glossary.sources.get(key, usual)

    def ending(self, cause: str) -> str:
        return self.hooks.glossary.endings.get(cause, f"by “{spaced(cause)}”")

    def name(self, measure: Measure) -> str:
        """For a table's row or a chart's title."""
        kind, _, part = measure.key.partition(".")
        if measure.is_advantage:
            return f"the {ordinal(measure.seat)} seat's wins"
        if kind == "points":
            return f"{self.unit} from {self.source(part)}"
        things = self.counting(measure.key).partition(" {} ")[2]
        if kind == "moves":
            return f"{things.format()} per game" if things else f"“{spaced(part)}” moves"
        return _NAMES[measure.key].format(self.unit) if measure.key in _NAMES else measure.label

    def title(self, measure: Measure) -> str:
        return capital(self.name(measure))

    def plain(self, measure: Measure, value: float, change: str = "") -> float:
        """A seat's advantage as its win share, under that variant; any other value as it is."""
        seats = self._variants[change].seats if change in self._variants else self.seats
        return float(value + measure.is_advantage / seats)

    def value(self, measure: Measure, value: float, change: str = "") -> str:
        value = self.plain(measure, value, change)
        return number(value, measure.is_share, digits=1 if measure.is_share or value > 10 else 2)

    def effect(self, measure: Measure, before: float, after: float, change: str = "") -> str:
        """A clause, as in "players lay 7 fewer lines a game (29 instead of 36)"."""
        before, after = self.plain(measure, before), self.plain(measure, after, change)
        if measure.is_advantage:
            return f"the {ordinal(measure.seat)} seat wins {shares_compared(before, after)}"
        if measure == measures.COMEBACKS:
            return f"a player who was behind at halfway wins {shares_compared(before, after)}"
        sign = currency_in(doing := self.counting(measure.key))
        old, new, gap = _rounded(before, after, bool(sign))
        kind, _, part = measure.key.partition(".")
        is_up, both = after > before, f"{sign}{new} instead of {sign}{old}"
        more = "more" if is_up else "fewer"
        if measure == measures.ROUNDS:
            return f"games are {gap} rounds {'longer' if is_up else 'shorter'} ({both})"
        if measure == measures.SCORE:
            return f"a player ends with {gap} {more} {self.unit} ({both})"
        if measure == measures.MARGIN:
            return f"the winner is ahead by {new} {self.unit} instead of {old}"
        if measure == measures.SPREAD:
            return f"the gap from first to last is {new} {self.unit} instead of {old}"
        if measure == measures.LEAD_CHANGES:
            return f"the lead changes hands {new} times a game instead of {old}"
        if kind == "points":
            return f"a player gets {gap} {more} {self.unit} from {self.source(part)} ({both})"
        if doing:
            more = more if is_up or " {}" in doing else "less"
            whole = ", all players together" * (self.seats > 1)
            return f"players {doing.format(f'{gap} {more}')} a game ({both}{whole})"
        return f"{measure.label} goes from {old} to {new}"

    def counting(self, key: str) -> str:
        """As in "lay {} lines", or nothing if the measure counts no doing."""
        kind, _, part = key.partition(".")
        plain = f"make {{}} “{spaced(part).replace('{', '{{').replace('}', '}}')}” moves"
        return self.hooks.glossary.counts.get(key, plain * (kind == "moves"))

    def points(self, value: float) -> str:
        return f"{amount(value)} {self.unit}" if math.isfinite(value) else "an unknown amount"


def _in_form(value: Any, form: str) -> str:
    if isinstance(value, list) and value:
        return ", ".join(_in_form(item, form) for item in value)
    return form.format(spaced(value) if isinstance(value, str) else show_value(value))
