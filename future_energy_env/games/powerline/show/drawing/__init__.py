"""The game as a picture, and the part of that picture to which each action belongs."""
