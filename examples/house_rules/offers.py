"""Try it with: future-energy play --set house_rule=examples/house_rules/offers.py"""

import itertools

import future_energy_env as fe

PARTNERS = ("offer to next", "offer to second", "offer to third")  # clockwise from the builder
PRICES = tuple(f"ask {price}" for price in range(7))
DECLINE = fe.load_game("future_energy").parse_action("decline")
PAIRS = list(itertools.permutations(range(4), 2))


class PricedOffers(fe.HouseRule):
    """A builder offers the joint build to one rival of their choice, at a price of their choice."""

    game = "future_energy"
    actions = ("no offer", *PARTNERS, *PRICES, "accept", "refuse")
    lookahead = 4

    def start(self, state, memory):
        memory.update(offer={}, fee=state.game.components["prices"]["joint_build"])
        memory.update(deals=[0] * 16, paid=[0] * 16)  # each at 4 * builder + partner

    def question(self, state, memory):
        offer = memory["offer"]
        if state.phase != "offer" or "taken" in offer:
            return None
        if "price" in offer:
            return offer["partner"], ["accept", "refuse"]
        if "partner" in offer:
            return state.turn, PRICES[: state.money()[offer["partner"]] + 1]
        names, trial = ["no offer"], state.clone()  # see whom the game itself would ask
        while trial.phase == "offer" and trial.turn == state.turn:
            names.append(PARTNERS[(trial.current_player - state.turn) % self.num_players - 1])
            trial.apply(DECLINE)
        return state.turn, names

    def answer(self, state, memory, seat, name):
        offer = memory["offer"]
        if name in PARTNERS:
            offer.update(builder=seat, partner=(seat + PARTNERS.index(name) + 1) % self.num_players)
        elif name in PRICES:
            offer["price"] = PRICES.index(name)
        else:
            offer["taken"] = name == "accept"
        if name == "accept":  # the game charges its own fee, so pay only what is above that
            self.pay(state, offer, max(0, offer["price"] - memory["fee"]))
            memory["deals"][4 * offer["builder"] + seat] += 1
            memory["paid"][4 * offer["builder"] + seat] += offer["price"]

    def allow(self, state, memory, legal):
        if not (offer := memory["offer"]):
            return legal
        joins = offer["taken"] and state.current_player == offer["partner"]
        return [action for action in legal if (action != DECLINE) == joins]

    def after(self, state, memory, seat, action):
        if (offer := memory["offer"]) and state.phase != "offer":
            if offer["taken"]:  # a price below the fee is a refund
                self.pay(state, offer, min(0, offer["price"] - memory["fee"]))
            memory["offer"] = {}

    def pay(self, state, offer, amount):
        state.adjust(offer["partner"], money=-amount)
        state.adjust(offer["builder"], money=amount)

    def observe(self, state, memory, seat):
        offer, seats = memory["offer"], [*range(seat, self.num_players), *range(seat), 3, 3][:4]
        pairs = [4 * seats[builder] + seats[partner] for builder, partner in PAIRS]
        past = [memory[key][pair] for key in ("deals", "paid") for pair in pairs]
        now = [offer.get("partner") == rival for rival in seats]
        return [*[n / (n + 4) for n in past], *now, "price" in offer, offer.get("price", 0) / 6]

    def text(self, state, memory, seat):
        offer = memory["offer"]
        return "player_{builder} asks €{price}".format(**offer) if "price" in offer else ""
