"""Positions as JSON that names lines and boards: `saving.py` writes it, `loading.py` checks it."""
