"""From options and components to the rules record."""
