"""`entities`, and the map from actions to their rows."""

import numpy as np
import pytest

import future_energy_env as fe

VARIANTS = [
    ("future_energy", {}),
    ("future_energy", {"num_players": 2, "modules": "all", "observe_rules": True}),
    ("power_grid", {"num_players": 3}),
    ("powerline", {"adventure_island": True}),
]


def played(game, rows=8, steps=150):
    batch = game.batch(rows, seed=0)
    step, seen = batch.reset(), []
    for _ in range(steps):
        seen.append((step.observation.copy(), step.action_mask.copy()))
        step = batch.step(batch.sample_actions())
    return [np.concatenate(column) for column in zip(*seen, strict=True)]


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_nothing_is_lost_and_all_that_is_pointed_at_exists(name, options):
    game = fe.load_game(name, **options)
    observations, masks = played(game)
    layout = game.observation_layout
    entities = layout.entities(observations)
    for block in layout.values():
        features, references, exists = entities[block.name]
        columns = dict(zip(block.feature_names, np.moveaxis(features, -1, 0), strict=True))
        for column, rows in references.items():
            target = block.references[column]
            columns[column] = (rows + 1) / layout[target].count
            assert (np.take_along_axis(entities[target].exists, rows, 1) | (rows == -1)).all()
        rebuilt = np.stack([columns[feature] for feature in block.features], -1)
        assert np.allclose(rebuilt * exists[..., None], block.of(observations), atol=1e-6)
    assert (entities["player"].exists.sum(1) == game.num_players).all()
    for group in game.action_layout.groups:
        legal = masks[:, group.first : group.first + group.count]
        exists = entities[group.block or "global"].exists
        assert (exists | ~legal.reshape(*exists.shape, group.variants).any(-1)).all()


def test_links_refer_to_the_boards_sites():
    game = fe.load_game("future_energy")
    links = game.observation_layout.entities(game.new_state(0).observation(0))["link"]
    ends = np.stack([links.references["end_a"], links.references["end_b"]], 1)
    assert ends[links.exists].tolist() == list(map(list, game.board.links))
    assert (ends[~links.exists] == -1).all()


def test_observations_of_another_game_are_refused():
    layout = fe.load_game("powerline").observation_layout
    for wrong in np.zeros((2, layout.size + 1)), [0.0] * layout.size, {"observation": 0}:
        with pytest.raises(fe.OptionError, match=f"an array .*{layout.size}"):
            layout.entities(wrong)
