"""The games of a run: game number n always has the same options, driver and seed."""

from itertools import combinations, product
from typing import NamedTuple

MODULES = ("largest_grid", "public_contracts", "new_grounds")
MODULE_SETS = [chosen for size in range(4) for chosen in combinations(MODULES, size)]

# Every rule number differs from the printed one, and from those it could be mistaken for.
OTHER_NUMBERS = {
    "certificates": [1, 2, 2, 7],
    "supply.money": 4,
    "supply.plants": 23,
    "supply.lines": 12,
    "supply.engineers": 2,
    "supply.money.1": 7,
    "supply.plants.0": 21,
    "supply.lines.1": 11,
    "supply.engineers.0": 1,
    "supply.wildcards": 2,
    "revenue.base": 5,
    "revenue.per_investor": 3,
    "prices.one_line": 2,
    "prices.two_lines": 3,
    "prices.display": [0, 5, 1, 6],
    "prices.public_contract": 4,
    "prices.joint_build": 1,
    "tolls.bank": 3,
    "tolls.rival": 2,
    "payouts.ground": 6,
    "payouts.completion": 4,
    "limits.investors": 1,
    "limits.engineers": 2,
    "limits.plants_per_site": 2,
    "limits.oil_extras": 1,
    "limits.nuclear_board": 3,
    "limits.alike_at_start": 3,
    "points.empty_space": 2,
    "points.largest_grid": 3,
    "points.regions": [2, 5, 7, 11, 19],
    "players.2.majority": [7],
    "players.3.majority": [9, 4],
    "players.4.majority": [8, 5, 2],
    "players.2.contracts_removed": 9,
    "players.3.contracts_removed": 13,
    "public_contracts.P01.amount": 7,
    "public_contracts.P03.amount": 3,
    "public_contracts.P14.amount": 2,
    "new_grounds.G4.amount": 3,
    "new_grounds.G5.amount": 9,
}
SHORT_OF_EVERYTHING = {
    "supply.plants": 8,
    "supply.lines": 5,
    "revenue.base": 1,
    "prices.display": [2, 3, 4, 5],
    "tolls.bank": 2,
    "tolls.rival": 0,
    "limits.plants_per_site": 1,
}
ENERGY_PAIRS = list(combinations(("coal", "gas", "nuclear", "oil"), 2))
CHEAP_CARDS = {
    "supply.engineers": 2,
    "revenue.base": 5,
    **{f"public_contracts.P{n:02}.tiles": list(ENERGY_PAIRS[n % 6]) for n in range(1, 17)},
}
# Doubled oil is the rarest thing in a printed game, so here seven cards do it, on oily contracts.
REPEATED_ICONS = {
    **CHEAP_CARDS,
    "supply.plants": 28,
    "supply.lines": 20,
    "prices.joint_build": 5,
    "players.2.contracts_removed": 0,
    "players.3.contracts_removed": 0,
    "public_contracts.P07.tiles": ["oil", "coal"],
    **{f"public_contracts.P{n:02}.effect": "double_oil" for n in (2, 5, 8, 10, 11, 16)},
    "starting_contracts.S1.icons": ["oil", "gas", "oil", "gas", "coal"],
    **{f"contracts.C{n:02}.icons": ["oil", "oil"] for n in range(1, 8)},
    **{f"contracts.C{n:02}.icons": ["oil", "coal", "oil"] for n in range(11, 16)},
    **{f"contracts.C{n}.icons": ["nuclear", "nuclear", "oil", "gas"] for n in range(19, 25)},
}

# Contracts are small and dear, and cards cheap, so that players with cards often owe a contract.
OFTEN_OWING = {
    **CHEAP_CARDS,
    "revenue.base": 2,
    "prices.display": [4, 5, 6, 7],
    "prices.public_contract": 0,
    "tolls.bank": 0,
    "starting_contracts.S1.icons": ["oil", "gas"],
    **{f"contracts.C{n:02}.icons": list(ENERGY_PAIRS[n % 6]) for n in range(1, 25)},
    **{f"public_contracts.P{n:02}.effect": "free_contract" for n in (2, 4, 8)},
}

DEFAULTS = {
    "routes": "free",
    "joint_building": True,
    "region_bonus": "best_grid",
    "cards_before_purchase": True,
    "max_rounds": 40,
}
VARIANTS = {
    "printed rules": {},
    "other options": {"routes": "cheapest", "joint_building": False, "region_bonus": "all_lines"},
    "other numbers": {"overrides": OTHER_NUMBERS, "region_bonus": "all_lines"},
    "short of everything": {"overrides": SHORT_OF_EVERYTHING, "max_rounds": 12},
    "free empty links": {"overrides": {"tolls.bank": 0}, "routes": "cheapest", "max_rounds": 9},
    "one round": {"overrides": {"tolls.bank": 0}, "joint_building": False, "max_rounds": 1},
    "cheap cards": {"overrides": CHEAP_CARDS},
    "cheap cards, few plants": {"overrides": CHEAP_CARDS | {"supply.plants": 7}},
    "often owing": {"overrides": OFTEN_OWING, "routes": "cheapest"},
    "purchase first": {"overrides": OFTEN_OWING, "cards_before_purchase": False, "max_rounds": 15},
    "repeated icons": {"overrides": REPEATED_ICONS},
    "repeated icons, small sites": {"overrides": REPEATED_ICONS | {"limits.plants_per_site": 2}},
}


class Setting(NamedTuple):
    num_players: int
    modules: tuple
    variant: str
    driver: str

    @property
    def options(self):
        seating = {"num_players": self.num_players, "modules": list(self.modules)}
        return seating | VARIANTS[self.variant]

    @property
    def model_options(self):
        return DEFAULTS | self.options


def settings(module_sets, variants, drivers):
    return [Setting(*choice) for choice in product((2, 3, 4), module_sets, variants, drivers)]


# The largest grid only adds to the final score, so the variants simply leave it on.
WITH_GRID = [modules for modules in MODULE_SETS if "largest_grid" in modules]
WITH_CARDS = [modules for modules in WITH_GRID if "public_contracts" in modules]
GENERAL = ["other options", "other numbers", "short of everything", "free empty links"]
FOR_CARDS = [
    "printed rules",
    "cheap cards",
    "cheap cards, few plants",
    "repeated icons",
    "repeated icons, small sites",
]
CYCLE = [
    *settings(MODULE_SETS, ["printed rules"], ["random", "greedy", "seeker"]),
    *settings(WITH_GRID, GENERAL, ["seeker"]),
    *settings(WITH_GRID, ["one round"], ["random"]),
    *settings(WITH_CARDS, FOR_CARDS, ["seeker"]) * 2,
    *settings(WITH_CARDS, ["often owing", "purchase first"], ["seeker"]),
]


def setting_of(number):
    return CYCLE[number % len(CYCLE)]
