"""Final scoring."""

ITEMS = (
    "contracts",
    "public_contracts",
    "grounds",
    "empty_spaces",
    "certificates",
    "majorities",
    "regions",
    "largest_grid",
)


def grids(table, player):
    """The player's connected grids, each as the set of spaces that it touches."""
    found = []
    for link, owners in table.lines.items():
        if player.seat in owners:
            ends = set(table.board.ends[link])
            joined = ends.union(*(grid for grid in found if grid & ends))
            found = [grid for grid in found if not grid & ends] + [joined]
    return found


def region_bonus(table, own_grids):
    def regions_touched(spaces):
        return len({table.board.region_of[site] for site in spaces - {table.board.start}})

    best = max(map(regions_touched, own_grids), default=0)
    overall = regions_touched(set().union(*own_grids))
    counted = best if table.options["region_bonus"] == "best_grid" else overall
    table.note(f"score: split grids under {table.options['region_bonus']}", best < overall)
    table.note(f"score: {counted} regions")
    return table.rules["points"]["regions"][counted - 1] if counted else 0


def largest_grid_bonus(table, player, own_grids):
    def plants_in(grid):
        return sum(table.plants_on(player, space) for space in grid)

    if "largest_grid" not in table.modules or not own_grids:
        return 0
    largest = max(own_grids, key=plants_in)
    table.note("score: largest grid holds the start", table.board.start in largest)
    table.note("score: largest grid is not the widest", len(largest) < max(map(len, own_grids)))
    return plants_in(largest) * table.rules["points"]["largest_grid"]


def score_majority(table, region):
    sites = [site for site in table.board.sites if table.board.region_of[site] == region]
    counts = [sum(table.plants_on(player, site) for site in sites) for player in table.players]
    table.note("score: a region without plants", not any(counts))
    for player, count in zip(table.players, counts, strict=True):
        if count:
            ahead = sum(other > count for other in counts)
            level = counts.count(count)
            at_stake = sum(table.seating["majority"][ahead : ahead + level])
            player.score["majorities"] += at_stake // level
            table.note(f"score: majority shared by {level}", level > 1)


def final_scoring(table):
    for player in table.players:
        empty = sum(row.count(0) for row in player.contracts.values())
        own_grids = grids(table, player)
        player.score["empty_spaces"] = empty * table.rules["points"]["empty_space"]
        player.score["certificates"] = sum(player.certificates)
        player.score["regions"] = region_bonus(table, own_grids)
        player.score["largest_grid"] = largest_grid_bonus(table, player, own_grids)
        doubled = any(2 in row for row in player.contracts.values())
        table.note("doubled oil: left at the end", doubled)
    for region in table.board.regions:
        score_majority(table, region)


def result(table):
    scores = [player.score.total() for player in table.players]
    leaders = [player for player in table.players if scores[player.seat] == max(scores)]
    most_money = max(player.money for player in leaders)
    winners = [player.seat for player in leaders if player.money == most_money]
    table.note("win: by money", len(winners) < len(leaders))
    table.note("win: shared", len(winners) > 1)
    return {
        "scores": scores,
        "winners": winners,
        "items": [{item: player.score[item] for item in ITEMS} for player in table.players],
    }
