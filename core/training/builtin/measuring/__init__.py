"""Held-out `trials` and `checks` for any model set, and the `accuracy` that the cards state."""
