"""The sections of the Family page."""
