"""Reads what people marked in Praat, ELAN, Audacity, Raven, Datavyu or a table."""
