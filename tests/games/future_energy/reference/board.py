"""The part of the map that is in play."""


class Board:
    def __init__(self, components, num_players):
        seating = components["players"][str(num_players)]
        printed = components["boards"][seating["board"]]
        self.start = printed["start"]["name"]
        self.names = [self.start] + [site["name"] for site in printed["sites"]]
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.regions = printed["regions"]
        self.region_of = {
            site["name"]: site["region"]
            for site in printed["sites"]
            if not (seating["close_sites"] and site.get("closed"))
        }
        self.sites = list(self.region_of)
        self.neighbours = {space: {} for space in [self.start, *self.sites]}
        self.ends = {}
        for one, other in printed["links"]:
            if one in self.neighbours and other in self.neighbours:
                link = f"{one}-{other}"
                self.ends[link] = (one, other)
                self.neighbours[one][other] = link
                self.neighbours[other][one] = link
        self.links = list(self.ends)
