"""Checking the tables of a game's page under docs/ against the game."""

import re
from fnmatch import fnmatchcase

from tests.support import ROOT


def quoted(cell):
    return re.findall(r"`(.*?)`", cell)


def _require_equal(listed, actual, what):
    assert listed == actual, f"{what}: the page has {listed}, the code {actual}"


class Page:
    def __init__(self, name):
        self.text = (ROOT / "docs" / f"{name}.md").read_text("utf-8")

    def rows(self, heading):
        """The cells of the first table under the heading, less its header."""
        pattern = rf"^#+ {re.escape(heading)}\n.*?^(\|.*?)\n(?!\|)"
        found = re.search(pattern, self.text, re.M | re.S)
        assert found, f"no table under a heading {heading!r}"
        lines = found[1].splitlines()[2:]
        return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]

    def check_options(self, game, listed_elsewhere=()):
        """Under "Options": each option, and its default. `game` must have the default options."""
        listed = {quoted(row[0])[0]: quoted(row[1])[0] for row in self.rows("Options")}
        defaults = {
            name: repr(value).replace("'", '"')
            for name, value in game.options.items()
            if name not in listed_elsewhere
        }
        _require_equal(listed, defaults, "options")

    def check_actions(self, game):
        """Under "Actions": each kind's ids, its name, and examples of its actions' names."""
        for row, group in zip(self.rows("Actions"), game.action_layout.groups, strict=True):
            last = f"–{group.first + group.count - 1}" if group.count > 1 else ""
            _require_equal(row[:2], [f"{group.first}{last}", f"`{group.kind}`"], "actions")
            kinds = {game.action_layout[game.parse_action(name)].kind for name in quoted(row[2])}
            _require_equal(kinds, {group.kind}, f"the kinds of {row[2]}")
        assert f"`Discrete({game.num_actions})`" in self.text

    def check_observations(self, game):
        """Under "Observations": each block's size. Under each block's name: its features in order.

        A name with `*` stands for the features that fit it and are not listed by their own names.
        """
        blocks = game.observation_layout.values()
        sizes = [[f"`{block.name}`", str(block.count), str(block.width)] for block in blocks]
        _require_equal([row[:3] for row in self.rows("Observations")], sizes, "blocks")
        for block in blocks:
            listed = [name for row in self.rows(f"`{block.name}`") for name in quoted(row[0])]
            covering = (
                feature
                if feature in listed
                else next((name for name in listed if fnmatchcase(feature, name)), feature)
                for feature in block.features
            )
            _require_equal(listed, list(dict.fromkeys(covering)), f"features of {block.name}")
        assert f"{game.observation_size:,} floats" in self.text
