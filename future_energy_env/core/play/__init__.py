"""Games in progress: `Game`, `State`, `States`, `View` and `Batch`."""
