"""The reference agents. `future_energy_env.make_agent` finds them by name."""
