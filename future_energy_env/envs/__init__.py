"""PettingZoo and Gymnasium adapters, written once for all games."""
