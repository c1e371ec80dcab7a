"""What a user's own game and a house rule share. Start with `code.py`.

`code.py` loads the class, `digest.py` tells an edited one from the original, and `values.py`
copies and saves the values that it keeps.
"""
