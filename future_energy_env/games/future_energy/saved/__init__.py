"""Positions as JSON that names sites and cards: `saving.py` writes it, `loading.py` checks it."""
