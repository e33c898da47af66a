"""Readers of other tools' and sensors' measurements."""
