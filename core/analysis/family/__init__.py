"""One family over time: its days, its goals, and the sheet for its parents."""
