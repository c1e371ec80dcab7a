"""The components in play under one set of options, with look-ups between names and numbers."""

from collections import Counter

from future_energy_env.games.future_energy.engine.terms import CONTRACT_SPACES, Tile
from future_energy_env.games.future_energy.setup.components import Components
from future_energy_env.games.future_energy.setup.options import Options
from future_energy_env.io.errors import OptionError, listing
from future_energy_env.io.schema import fold, numbered

_TILE_NAMES = Tile.labels()


class Variant:
    """Lists are in the engine's order; `*_number` looks a name up in one of them."""

    def __init__(self, options: Options, components: Components) -> None:
        count = str(options.num_players)
        if count not in components.players:
            counts = listing(components.players)
            raise OptionError(f"num_players: these components are for {counts} players")
        self.options = options
        self.components = components
        self.num_players = options.num_players
        self.setup = components.players[count]
        self.tile_counts = components.tiles_for(count)
        self.has_public_contracts = "public_contracts" in options.modules
        self.has_new_grounds = "new_grounds" in options.modules

        self.board = components.board_for(count)
        self.spaces = self.board.space_names
        self.links = self.board.link_names()
        self.link_ends = self.board.link_ends()
        self.reversed_links = self._reversed_links()
        self.link_between = {frozenset(ends): link for link, ends in enumerate(self.link_ends)}
        self.neighbours = self.board.neighbours(self.setup.close_sites)
        self.open_links = [
            link for link, ends in enumerate(self.link_ends) if self.neighbours.keys() >= set(ends)
        ]

        contracts = components.contracts | components.starting_contracts
        self.cards, self.contracts = tuple(contracts), tuple(contracts.values())
        self.publics = tuple(components.public_contracts)
        self.public_contracts = tuple(components.public_contracts.values())
        self.grounds = tuple(components.new_grounds)
        self.new_grounds = tuple(components.new_grounds.values())
        self.certificate_values = sorted(set(components.certificates))

        self.space_number = numbered("site", self.spaces)
        self.link_number = numbered("link", self.links, self.reversed_links.items())
        self.card_number = numbered("contract", self.cards)
        self.public_number = numbered("public contract", self.publics)
        self.tile_number = numbered("tile", [*Tile.labels(), *self.grounds])
        self.value_number = numbered("certificate", map(str, self.certificate_values))

    def _reversed_links(self) -> dict[str, int]:
        """Each link's name with its ends swapped, unless hyphens in names make that ambiguous."""
        names = [f"{self.spaces[second]}-{self.spaces[first]}" for first, second in self.link_ends]
        uses = Counter(map(fold, [*names, *self.links]))
        return {name: link for link, name in enumerate(names) if uses[fold(name)] == 1}

    def slot_name(self, slot: int) -> str:
        card, space = divmod(slot, CONTRACT_SPACES)
        return f"{self.cards[card]}.{space + 1}"

    def tile_name(self, tile: int, ground: int) -> str:
        return self.grounds[ground] if ground >= 0 else _TILE_NAMES[tile]
