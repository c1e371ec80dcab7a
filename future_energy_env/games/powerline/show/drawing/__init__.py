"""The game as a picture. `scene.py` lays it out, and `choices.py` ties each action to a part."""
