"""Reading and checking what users hand in."""
