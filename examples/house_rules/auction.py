"""Try it with: future-energy play --set house_rule=examples/house_rules/auction.py"""

import future_energy_env as fe


class SeatAuction(fe.HouseRule):
    """After the deal, the seats are sold for points, from the first to play to the last.

    In turn, each player without a seat raises the bid by one point, or passes. The last bidder
    left takes the seat with its starting contract, and starts that many points down.
    """

    game = "future_energy"
    actions = ("raise", "pass")

    max_bid: int = 10

    def start(self, state, memory):
        memory.update(prices=[], bid=0, bidders=list(range(self.num_players)))

    def question(self, state, memory):
        if len(memory["bidders"]) == 1:
            return None
        return memory["bidders"][0], self.actions if memory["bid"] < self.max_bid else ["pass"]

    def answer(self, state, memory, seat, name):
        bidders = memory["bidders"]
        bidders.remove(seat)
        if name == "raise":
            memory["bid"] += 1
            bidders.append(seat)
        if len(bidders) == 1:
            self.sell(state, memory, winner=bidders[0])

    def sell(self, state, memory, winner):
        """The winner changes places with whoever has sat in that seat so far."""
        sold, order = len(memory["prices"]), list(range(self.num_players))
        order[sold], order[winner] = winner, sold
        state.reseat(order)
        state.adjust(sold, points=-memory["bid"])
        memory["prices"].append(memory["bid"])
        memory.update(bid=0, bidders=list(range(sold + 1, self.num_players)))

    def observe(self, state, memory, seat):
        """The seat on sale, the bid, and who is still bidding, clockwise from the observer."""
        if len(bidders := memory["bidders"]) == 1:
            return [0] * 8
        on_sale = [len(memory["prices"]) == each for each in range(3)]
        bidding = [
            n < self.num_players and (seat + n) % self.num_players in bidders for n in range(4)
        ]
        return [*on_sale, memory["bid"] / (memory["bid"] + 3), *bidding]

    def text(self, state, memory, seat):
        if len(memory["bidders"]) == 1:
            return ""
        return f"the bid for place {len(memory['prices']) + 1} stands at {memory['bid']}"
