import numpy as np
import torch

import future_energy_env as fe


def test_entities_of_a_tensor_are_those_of_the_array():
    game = fe.load_game("future_energy", modules="all")
    observations = game.states(3, seed=0).observation()
    found = game.observation_layout.entities(torch.from_numpy(observations))
    for name, (features, references, exists) in found.items():
        assert all(rows.dtype == torch.int64 for rows in references.values())
        arrays = features.numpy(), {key: r.numpy() for key, r in references.items()}, exists.numpy()
        np.testing.assert_equal(arrays, tuple(game.observation_layout.entities(observations)[name]))
