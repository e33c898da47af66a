"""A library with two studies, and one person of each kind."""

from dataclasses import dataclass
from datetime import datetime

from core.data.records import Session
from core.library.access.permissions import Role
from core.library.library import Library
from core.library.upkeep.worker import work
from tests.labelling import label
from tests.recordings import write_recording

PASSWORD = "correct horse battery"
OURS, THEIRS, ELSEWHERE = "Ours007", "Theirs13", "Elsewhere5"

# name: (study, role, may listen)
PEOPLE = {
    "admin": ("main", Role.ADMIN, False),
    "researcher": ("main", Role.RESEARCHER, False),
    "listener": ("main", Role.RESEARCHER, True),
    "clinician": ("main", Role.CLINICIAN, False),
    "listening clinician": ("main", Role.CLINICIAN, True),
    "uploader": ("main", Role.UPLOADER, False),
    "outsider": ("other", Role.ADMIN, True),
}


@dataclass
class Team:
    library: Library
    tokens: dict[str, str]
    sessions: dict[str, Session]  # by family


def build_team(folder):
    """Clinicians are assigned OURS, and the uploader added it. ELSEWHERE is in the other study."""
    library = Library(folder / "library")
    main, other = library.study(), library.create_study("other")
    main.set_daytime(7, 19, 0)
    main.server_folders.allow(write_recording(folder / "audio" / "first.wav", 1).parent)
    families = {
        name: main.families.create(name, "UTC", {"secret": f"about {name}"}) for name in (OURS, THEIRS)
    }
    families[ELSEWHERE] = other.families.create(ELSEWHERE, "UTC")
    library.accounts().add("keeper", PASSWORD)
    users = {name: library.accounts().add(name, PASSWORD) for name in PEOPLE}
    for name, (study, role, may_listen) in PEOPLE.items():
        assigned = [OURS] if role is Role.CLINICIAN else []
        library.study(study).members.set(name, role, may_listen=may_listen, families=assigned)

    sessions, adders = {}, {OURS: library.study("main", users["uploader"]), THEIRS: main, ELSEWHERE: other}
    for seed, (name, study) in enumerate(adders.items()):
        path = write_recording(folder / "audio" / f"day-of-{name}.wav", 40, seed)
        sessions[name] = study.sessions.add(path, families[name], datetime(2026, 3, 7, 9))
    assert not work(library).problems
    main.labels.add([label(sessions[name], 1, 0, 20) for name in (OURS, THEIRS)])
    return Team(library, {name: library.sign_ins.with_password(name, PASSWORD) for name in PEOPLE}, sessions)
