"""Other people's bots: their folders, and running them in processes of their own, under limits."""
