"""The timelines that people are looking at, kept so that a zoom or a click does not rebuild one."""

from threading import Lock

from cachetools import LRUCache, cached

from core.library.access import Permission
from core.library.derived import fingerprint
from core.library.records import Session
from core.library.study import Study
from core.library.timeline import Timeline

KEPT_SEGMENTS = 150_000  # about nine whole days, in some 100 MB


def recent_timeline(study: Study, session: Session) -> Timeline:
    study.require(Permission.BROWSE)
    return _timeline(study, study.sessions.get(session.id))


@cached(
    LRUCache(KEPT_SEGMENTS, getsizeof=lambda timeline: len(timeline.segments) + 1000),
    key=lambda study, session: (study.library.folders.root, session.id, fingerprint(session, study.models)),
    lock=Lock(),
)
def _timeline(study: Study, session: Session) -> Timeline:
    return study.results.timeline(session)
