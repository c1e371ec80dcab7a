"""Component files as spreadsheets. A game's schema lays down the sheets and their columns."""
