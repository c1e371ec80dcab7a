"""Replays games that were played on another engine, through the public interface alone.

The folder is named by POWER_GRID_GAMES. See "Recorded games" in docs/power_grid.md for the format.
"""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

import future_energy_env as fe

FOLDER = os.environ.get("POWER_GRID_GAMES")
FILES = sorted(Path(FOLDER).glob("*.json")) if FOLDER else []
ABSENT = pytest.mark.only_if(False, reason="set POWER_GRID_GAMES to a folder of recorded games")
FUELS = ("coal", "oil", "garbage", "uranium")
MAX_RAISE = 10


def load(recorded, **options):
    return fe.load_game(
        "power_grid",
        num_players=recorded["players"],
        map=recorded["map"],
        regions=recorded["regions"],
        order=recorded["order"],
        deck=recorded["deck"],
        deck_after_step3=recorded["deck_after_step3"],
        max_rounds=max(60, len(recorded["rounds"])),
        **options,
    )


class Replay:
    """Plays every listed move itself, so that the game halts at the end of each round."""

    def __init__(self, recorded):
        self.game = load(recorded, ask_forced=True)
        self.state = self.game.new_state(seed=0)
        self.plants = self.game.components["plants"]
        self.choices = []  # the moves that had an alternative
        self.seen = self.state.view(0).position

    def play(self, seat, name):
        """Returns the change in the seat's money, and the tokens that it lost."""
        assert self.state.current_player == seat, f"{name}\n{self.state}"
        action, before = self.game.parse_action(name), self.seen["players"][seat]
        if len(self.state.legal_actions()) > 1:
            self.choices.append(action)
        self.state.apply(action)
        self.seen = self.game.ruleset.visible_position(self.state.position, None)
        after = self.seen["players"][seat]
        lost = [before["fuel"][fuel] - after["fuel"][fuel] for fuel in FUELS]
        return after["money"] - before["money"], lost

    def bid(self, seat, amount):
        while amount - self.seen["auction"]["price"] > MAX_RAISE:
            self.play(seat, f"raise {MAX_RAISE} and more")
        self.play(seat, f"raise {amount - self.seen['auction']['price']}")

    def scrap(self, seat, plant, returned):
        _, lost = self.play(seat, f"scrap {plant}")
        for fuel, tokens, lost_at_once in zip(FUELS, returned, lost, strict=True):
            assert tokens >= lost_at_once
            for _ in range(tokens - lost_at_once):
                self.play(seat, f"discard {fuel}")
        assert self.seen["phase"] != "discard"

    def auctions(self, moves):
        money = [player["money"] for player in self.seen["players"]]
        highest = {}
        for seat, verb, *details in moves:
            if verb == "offer":
                plant, amount = details
                self.play(seat, f"offer {plant}" + (" and raise" if amount > plant else ""))
                if amount > plant:
                    self.bid(seat, amount)
                highest[plant] = (seat, amount)
            elif verb == "bid":
                self.bid(seat, *details)
                highest[plant] = (seat, *details)
            elif verb == "scrap":
                self.scrap(seat, *details)
            else:
                self.play(seat, verb)
        # The other engine lists no passes once the market has run out.
        while self.seen["phase"] == "offer" and not self.seen["current"]:
            self.play(self.state.current_player, "pass")
        for plant, (seat, amount) in highest.items():
            assert plant in self.seen["players"][seat]["plants"]
            money[seat] -= amount
        assert [player["money"] for player in self.seen["players"]] == money

    def purchases(self, moves, end):
        for seat, verb, *details in moves:
            if verb == "done":
                self.play(seat, end)
            else:
                thing, price = details
                assert self.play(seat, f"{verb} {thing}")[0] == -price, (seat, thing)

    def powering(self, moves):
        """The other engine lets the players act all at once."""
        order = self.seen["order"]
        for seat, verb, *details in sorted(moves, key=lambda move: order.index(move[0])):
            if verb == "done":
                assert self.play(seat, "end powering")[0] == details[0]
                continue
            plant, burnt = details
            name = f"run {plant}"
            if self.plants[str(plant)]["fuel"] == "hybrid":
                name += " on " + "+".join(Counter(dict(zip(FUELS, burnt, strict=True))).elements())
            assert self.play(seat, name) == (0, burnt)

    def position(self):
        seen = self.state.view(0).position
        players = seen["players"]
        return {
            **{key: seen[key] for key in ("step", "order", "current", "future", "deck_size")},
            **{key: list(seen[key].values()) for key in ("fuel_market", "fuel_supply")},
            **{key: [player[key] for player in players] for key in ("money", "plants")},
            "fuel": [list(player["fuel"].values()) for player in players],
            "cities": [len(player["cities"]) for player in players],
        }


@pytest.mark.parametrize(
    "path", FILES or [pytest.param(Path("absent"), marks=ABSENT)], ids=lambda path: path.stem
)
def test_recorded_games_match_on_every_price_position_and_result(path):
    recorded = json.loads(path.read_text(encoding="utf-8-sig"))
    replay = Replay(recorded)
    state = replay.state
    assert state.to_dict()["position"]["removed"] == sorted(recorded["removed"])
    for played in recorded["rounds"]:
        assert state.round == played["round"]
        replay.auctions(played["auction"])
        replay.purchases(played["fuel"], "end buying")
        replay.purchases(played["build"], "end building")
        replay.powering(played["power"])
        after = played["after"] | {"plants": list(map(sorted, played["after"]["plants"]))}
        assert replay.position() == after, f"after round {played['round']}"

    result, players = recorded["result"], replay.seen["players"]
    assert state.end_cause == "cities"
    assert state.scores() == result["powered"]
    assert [player["money"] for player in players] == result["money"]
    assert [sorted(player["cities"]) for player in players] == list(map(sorted, result["networks"]))

    # The same game without being asked for forced moves, paid by rank.
    again = load(recorded, reward="rank").new_state(seed=1)
    for action in replay.choices:
        again.apply(action)
    assert again.view(0).position == replay.seen
    ranks = [again.payoffs()[seat] for seat in result["ranking"]]
    assert ranks == sorted(ranks, reverse=True)
    standing = list(zip(result["powered"], result["money"], after["cities"], strict=True))
    best = standing[result["ranking"][0]]
    assert again.winners() == [seat for seat, own in enumerate(standing) if own == best]
