"""Positions as JSON that names cities and plants: `saving.py` writes it, `loading.py` checks it."""
