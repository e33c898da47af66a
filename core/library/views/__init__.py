"""A study as it was frozen, or as it may be shared. Everything that reads a study can read a view."""
