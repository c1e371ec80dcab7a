"""The tables and the example in docs/power_grid.md say what the code does."""

import re
from pathlib import Path

import future_energy_env as fe
from future_energy_env.games.power_grid.options import DIFFERENCES

PAGE = (Path(__file__).parents[2] / "docs" / "power_grid.md").read_text("utf-8")


def rows(heading):
    """The cells of the first table under the heading, less its header."""
    found = re.search(rf"^#+ {heading}\n.*?^(\|.*?)\n(?!\|)", PAGE, re.M | re.S)
    return [line.strip("| ").split(" | ") for line in found[1].splitlines()[2:]]


def quoted(cell):
    return re.findall(r"`(.*?)`", cell)


def test_the_options_are_listed_with_their_defaults():
    listed = {quoted(row[0])[0]: quoted(row[1])[0] for row in rows("Options")}
    options = fe.load_game("power_grid").options
    general = {name: value for name, value in options.items() if name not in DIFFERENCES}
    assert listed == {name: repr(value).replace("'", '"') for name, value in general.items()}


def test_the_differences_are_listed_with_their_values():
    listed = {
        quoted(option)[0]: (quoted(published)[0], quoted(summary)[0])
        for option, published, summary in rows("The two rule sets")
    }
    assert listed == DIFFERENCES


def test_the_actions_are_listed_with_their_ids_and_an_example():
    game = fe.load_game("power_grid")
    for row, group in zip(rows("Actions"), game.action_layout.groups, strict=True):
        last = f"–{group.first + group.count - 1}" if group.count > 1 else ""
        assert row[:2] == [f"{group.first}{last}", f"`{group.kind}`"]
        for name in quoted(row[2]):
            assert game.action_layout[game.parse_action(name)].kind == group.kind
    assert f"`Discrete({game.num_actions})`" in PAGE


def test_every_block_and_feature_of_the_observation_is_listed():
    game = fe.load_game("power_grid")
    blocks = game.observation_layout.values()
    sizes = [[f"`{block.name}`", str(block.count), str(block.width)] for block in blocks]
    assert [row[:3] for row in rows("Observations")] == sizes
    for block in blocks:
        listed = [name for row in rows(f"`{block.name}`") for name in quoted(row[0])]
        grouped = (re.sub(r"_\d$|(?<=^phase)_.*|(?<=^summary)_.*", "_*", f) for f in block.features)
        exact = [f if f in listed else g for f, g in zip(block.features, grouped, strict=True)]
        assert listed == list(dict.fromkeys(exact))
    assert f"{game.observation_size:,} floats" in PAGE


def test_the_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], names)
    assert names["state"].view(0).position["auction"]["price"] == 6
