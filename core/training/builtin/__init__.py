"""Trains, calibrates and measures the built-in models. `recipe` has the stages in order."""
