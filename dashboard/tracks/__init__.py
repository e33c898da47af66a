"""Importing, showing and shifting tracks."""
