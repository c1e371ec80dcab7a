"""The component file's schema, with every limit that keeps the compiled rules safe."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import StrictBool, field_validator, model_validator

from future_energy_env.core.boards import distances, link_faults, neighbours_among, place_sites
from future_energy_env.games.future_energy.engine import terms
from future_energy_env.games.future_energy.engine.terms import Effect, Tile
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.errors import listing
from future_energy_env.io.per_seat import PerSeat, amounts
from future_energy_env.io.schema import (
    KEYS_AS_TEXT,
    UNPLACED,
    Coordinate,
    Name,
    Schema,
    Whole,
    numbered,
    one_of,
    refuse,
    sized,
    within,
)
from future_energy_env.io.shapes import Hint

# With at most 1,000 rounds, these keep money and points far below 2**31.
MAX_AMOUNT = 1000
MAX_PIECES = 100

ICONS = Tile.labels()[: terms.NUM_ICONS]
FUELS = Tile.labels()[: terms.NUM_FUELS]
GROUND_EFFECTS = ("money", "points", "lines", "free_contract", "extra_plant")
PUBLIC_EFFECTS = tuple(
    effect.label
    for effect in Effect
    if effect <= Effect.REPEAT_ACTION and effect not in (Effect.POINTS, Effect.EXTRA_PLANT)
)
_PIECE_EFFECTS = ("lines", "joint_plants", "extra_plant")  # their amount counts pieces to place
SIZED_EFFECTS = ("money", "points", "sell_certificate", *_PIECE_EFFECTS)

Amount = Annotated[Whole, within(0, MAX_AMOUNT)]
Pieces = Annotated[Whole, within(0, MAX_PIECES)]
TileCount = Annotated[Whole, within(0, terms.MAX_TILES_OF_KIND)]
_Space = Annotated[Name, Hint(refers_to=(("boards", "start name"), ("sites", "name")))]


class Supply(Schema):
    money: PerSeat[Amount]
    plants: PerSeat[Annotated[Whole, within(2, MAX_PIECES)]]
    lines: PerSeat[Annotated[Whole, within(1, MAX_PIECES)]]
    engineers: PerSeat[Annotated[Whole, within(1, len(terms.PlanningAction))]]
    wildcards: Pieces


class Revenue(Schema):
    base: Amount
    per_investor: Amount


class Prices(Schema):
    one_line: Amount
    two_lines: Amount
    display: Annotated[list[Amount], sized(terms.DISPLAY_SIZE, terms.DISPLAY_SIZE)]
    public_contract: Amount
    joint_build: Amount


class Tolls(Schema):
    bank: Amount
    rival: Amount


class Payouts(Schema):
    ground: Amount
    completion: Amount


class Limits(Schema):
    investors: Annotated[Whole, within(0, 10)]
    engineers: Annotated[Whole, within(1, len(terms.PlanningAction))]
    plants_per_site: Annotated[Whole, within(1, 10)]
    oil_extras: Annotated[Whole, within(0, 10)]
    nuclear_board: Annotated[Whole, within(0, terms.MAX_PASSES)]
    alike_at_start: Annotated[Whole, within(1, terms.MAX_SPACES)]


class Points(Schema):
    empty_space: Amount
    largest_grid: Amount
    regions: Annotated[list[Amount], sized(1, terms.MAX_REGIONS)]


class Tiles(Schema):
    coal: TileCount
    gas: TileCount
    nuclear: TileCount
    oil: TileCount
    investor: TileCount
    engineer: TileCount
    ground: TileCount


class PlayerCount(Schema):
    board: Name
    close_sites: StrictBool
    tiles_removed: TileCount
    contracts_removed: Pieces
    majority: Annotated[list[Amount], sized(0, terms.MAX_PLAYERS)]


class Contract(Schema):
    icons: Annotated[list[Annotated[str, one_of("icon", ICONS)]], sized(1, terms.CONTRACT_SPACES)]
    points: Amount


class _HasEffect(Schema):
    effect: str
    amount: Amount = 1

    @model_validator(mode="after")
    def _check_amount(self) -> Self:
        if self.effect not in SIZED_EFFECTS and self.amount != 1:
            raise ValueError(f"the effect {self.effect} takes no amount")
        if self.effect in _PIECE_EFFECTS and self.amount == 0:
            raise ValueError(f"the effect {self.effect} needs an amount of at least 1")
        return self


class PublicContract(_HasEffect):
    effect: Annotated[str, one_of("effect", PUBLIC_EFFECTS)]
    tiles: Annotated[list[Annotated[str, one_of("fuel", FUELS)]], sized(1, terms.NUM_FUELS)]
    points: Amount

    @field_validator("tiles")
    @classmethod
    def _check_different(cls, tiles: list[str]) -> list[str]:
        numbered("fuel", tiles)
        return tiles


class NewGround(_HasEffect):
    effect: Annotated[str, one_of("effect", GROUND_EFFECTS)]


class Start(Schema):
    name: Name
    x: Coordinate = UNPLACED
    y: Coordinate = UNPLACED


class Site(Start):
    region: Annotated[Name, Hint(refers_to=(("boards", "regions"),))]
    closed: StrictBool = False


class BoardSide(Schema):
    start: Start
    regions: Annotated[list[Name], sized(1, terms.MAX_REGIONS)]
    sites: Annotated[list[Site], sized(1, terms.MAX_SPACES - 1)]
    links: Annotated[
        list[Annotated[tuple[_Space, _Space], Hint(columns=("from", "to"))]],
        sized(1, terms.MAX_LINKS),
    ]

    @property
    def space_names(self) -> tuple[str, ...]:
        return (self.start.name, *(site.name for site in self.sites))

    def link_ends(self) -> list[tuple[int, int]]:
        space = numbered("site", self.space_names)
        return [
            (space(first, f"links.{link}"), space(second, f"links.{link}"))
            for link, (first, second) in enumerate(self.links)
        ]

    def link_names(self) -> tuple[str, ...]:
        names = self.space_names
        return tuple(f"{names[first]}-{names[second]}" for first, second in self.link_ends())

    def site_regions(self) -> list[int]:
        region = numbered("region", self.regions)
        return [region(site.region, f"sites.{site.name}") for site in self.sites]

    def open_spaces(self, close_sites: bool) -> set[int]:
        closed = [False, *(site.closed and close_sites for site in self.sites)]
        return {space for space, is_closed in enumerate(closed) if not is_closed}

    def neighbours(self, close_sites: bool) -> dict[int, set[int]]:
        """For each open space, the set of open spaces next to it."""
        return neighbours_among(self.open_spaces(close_sites), self.link_ends())

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(self._faults())
        spaces = {"start": self.start} | {f"sites.{site.name}": site for site in self.sites}
        place_sites(spaces, self.link_ends())
        return self

    def _faults(self) -> Iterator[str]:
        region, space = numbered("region", self.regions), numbered("site", self.space_names)
        for site in self.sites:
            yield from region.faults(site.region, f"sites.{site.name}")
        yield from (of_links := list(link_faults(self.links, space, "links", "site")))
        if of_links:
            return
        numbered("link", self.link_names())
        for close_sites in (False, True):
            around = self.neighbours(close_sites)
            if cut_off := sorted(around.keys() - distances(around, {terms.START}).keys()):
                when = " once the closed sites are out" if close_sites else ""
                names = listing(self.space_names[site] for site in cut_off)
                yield f"the board is disconnected{when}: no way from the start to {names}"
                return


class Components(BaseComponents):
    numbered_tables = ("contracts", "starting_contracts", "public_contracts", "new_grounds")

    certificates: Annotated[list[Amount], sized(0, terms.MAX_CERTIFICATES)]
    supply: Supply
    revenue: Revenue
    prices: Prices
    tolls: Tolls
    payouts: Payouts
    limits: Limits
    points: Points
    tiles: Tiles
    players: Annotated[
        dict[Annotated[str, one_of("player count", "234")], PlayerCount], sized(1, 3), KEYS_AS_TEXT
    ]
    contracts: dict[Name, Contract]
    starting_contracts: dict[Name, Contract]
    public_contracts: Annotated[dict[Name, PublicContract], sized(0, terms.MAX_PUBLIC)]
    new_grounds: Annotated[dict[Name, NewGround], sized(0, terms.MAX_GROUNDS)]
    boards: Annotated[dict[Name, BoardSide], sized(1, 3)]

    def board_for(self, count: str) -> BoardSide:
        board = numbered("board", self.boards)(self.players[count].board, f"players.{count}.board")
        return list(self.boards.values())[board]

    def tiles_for(self, count: str) -> list[int]:
        """How many tiles of each kind are in play with that number of players."""
        removed = self.players[count].tiles_removed
        return [max(0, getattr(self.tiles, tile) - removed) for tile in Tile.labels()]

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse(self._faults())
        return self

    def _faults(self) -> Iterator[str]:
        cards = [*self.contracts, *self.starting_contracts]
        numbered("contract", cards)
        numbered("public contract", [*self.public_contracts, "stack"])
        numbered("tile or new ground", [*Tile.labels(), *self.new_grounds])
        if len(cards) > terms.MAX_CONTRACTS:
            yield (
                f"contracts: {len(cards)} with the starting ones; the most is {terms.MAX_CONTRACTS}"
            )
        if len(set(self.certificates)) > terms.CERTIFICATE_VALUES:
            yield f"certificates: at most {terms.CERTIFICATE_VALUES} different values"
        if max(amounts(self.supply.engineers)) > self.limits.engineers:
            yield "supply.engineers: more than limits.engineers"
        for name, contract in self.starting_contracts.items():
            if len(contract.icons) >= min(amounts(self.supply.plants)):
                yield f"supply.plants: too few for the start and the contract {name}"
        for count in self.players:
            yield from self._faults_for(count)

    def _faults_for(self, count: str) -> Iterator[str]:
        board_name, place = self.players[count].board, f"players.{count}.board"
        if unknown := list(numbered("board", self.boards).faults(board_name, place)):
            yield from unknown
            return
        setup, board, tiles = self.players[count], self.board_for(count), self.tiles_for(count)
        around = board.neighbours(setup.close_sites)
        if sum(tiles) < len(around) - 1:
            yield f"tiles: too few for {count} players: {sum(tiles)} for {len(around) - 1} sites"
        if sum(min(kind, self.limits.alike_at_start) for kind in tiles) < len(around[terms.START]):
            yield f"limits.alike_at_start: with {count} players, no deal of these tiles obeys it"
        if len(self.contracts) - setup.contracts_removed <= terms.DISPLAY_SIZE:
            yield (
                f"players.{count}.contracts_removed: must leave more than {terms.DISPLAY_SIZE} "
                f"of the {len(self.contracts)} contracts"
            )
        if len(self.starting_contracts) < int(count):
            yield f"starting_contracts: too few for {count} players"
        if len(self.points.regions) < len(board.regions):
            yield f"points.regions: needs {len(board.regions)} values for {setup.board}"
