"""Tests look behind a study, as its library's owner."""


def library_of(study):
    return study._gate.store
