"""PettingZoo, Gymnasium and OpenSpiel adapters, written once for all games."""
