"""How strong one agent is. Start at `match.evaluate`, which plays each deal from every seat."""
