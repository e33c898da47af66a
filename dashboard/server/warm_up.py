"""Reads, while the server waits for its first visitor, what every page would otherwise read then."""

from contextlib import suppress
from importlib import import_module

from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.trust import trust_line
from core.errors import HubbubError
from core.library.library import Library


def warm_up(library: Library) -> None:
    for name in library.study_names():
        with suppress(HubbubError):  # such as a model that is missing; the pages say so
            study = library.study(name)
            study.hourly_sums.of(study.sessions.all())
            trust_line(study, list(CORRECTABLE))
    import_module("scipy.optimize")  # for Compare
