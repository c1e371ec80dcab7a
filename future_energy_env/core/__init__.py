"""What every game shares: states, views, batches, agents, records and compilation."""
