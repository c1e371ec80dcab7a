"""Plain MaskablePPO from sb3-contrib, with each game in a process of its own."""

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv


def make_env():
    # With "raise", an illegal move would stop the run instead of forfeiting a game.
    return gymnasium.make(
        "future_energy_env:FutureEnergy-v0", opponents="greedy", on_illegal="raise"
    )


if __name__ == "__main__":
    envs = SubprocVecEnv([make_env] * 2)
    model = MaskablePPO("MlpPolicy", envs, n_steps=256, n_epochs=2, gamma=1.0, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(1024)
    envs.close()
    assert (model.policy.parameters_to_vector() != before).any()
    print(f"Learnt from {model.num_timesteps} steps")
