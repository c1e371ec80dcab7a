"""What leaves the organiser's hands: the public site, and each entrant's feedback."""
