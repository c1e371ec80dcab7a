"""House rules written for the tests."""

import future_energy_env as fe
from tests.support import ROOT

OFFERS = f"{ROOT}/examples/house_rules/offers.py:PricedOffers"
AUCTION = f"{ROOT}/examples/house_rules/auction.py:SeatAuction"
SHORT = {
    "future_energy": {"modules": "all", "max_rounds": 3},
    "power_grid": {"num_players": 3, "max_rounds": 2},
    "powerline": {"num_players": 3},
}


class Empty(fe.HouseRule):
    pass


class Idle(fe.HouseRule):
    """Has every method, and changes nothing."""

    def question(self, state, memory):
        return None

    def allow(self, state, memory, legal):
        return reversed(legal)

    def after(self, state, memory, seat, action):
        memory["moves"] = memory.get("moves", 0) + 1


class Rotated(fe.HouseRule):
    """Everybody moves one seat down."""

    def start(self, state, memory):
        state.reseat([*range(1, self.num_players), 0])


class Loan(fe.HouseRule):
    """Each seat may take 3 points now, and repay them with `interest` at the end."""

    actions = ("borrow", "abstain")
    interest: int = 2

    def start(self, state, memory):
        memory.update(asked=0, debtors=set())

    def question(self, state, memory):
        return (memory["asked"], self.actions) if memory["asked"] < self.num_players else None

    def answer(self, state, memory, seat, name):
        memory["asked"] += 1
        if name == "borrow":
            memory["debtors"].add(seat)
            state.adjust(seat, points=3)

    def after(self, state, memory, seat, action):
        for debtor in memory["debtors"] if state.is_terminal else ():
            state.adjust(debtor, points=-3 - self.interest)

    def observe(self, state, memory, seat):
        return [seat in memory["debtors"]]


class OddOnly(fe.HouseRule):
    """Leaves the actions with odd numbers, if there are any."""

    def allow(self, state, memory, legal):
        return [action for action in legal if action % 2] or legal


class Sealed(fe.HouseRule):
    """Seat 0 hides a coin, and seat 1 gets 10 points for naming its side."""

    actions = ("heads", "tails")
    lookahead = 1

    def question(self, state, memory):
        return (len(memory), self.actions) if len(memory) < 2 else None

    def answer(self, state, memory, seat, name):
        memory[seat] = name
        state.adjust(seat, points=10 * (seat == 1 and name == memory[0]))

    def resample(self, state, memory, seat, rng):
        if seat != 0 and len(memory) == 1:
            memory[0] = self.actions[rng.integers(2)]


class Dice(fe.HouseRule):
    def after(self, state, memory, seat, action):
        if state.round > memory.get("round", 0):
            memory["round"] = state.round
            state.adjust(state.roll(self.num_players) - 1, points=1)
