"""Choices that live in the address. Some also follow the user from page to page.

Streamlit's own binding drops a choice on Back when two pages share it, and ignores a value that it lacks.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from core.data.records import Family, Session
from core.errors import HubbubError
from core.formats.clock import local_time
from core.library.study import Study
from core.wording import spoken_duration

NO_SUCH_FAMILY = "There is no family '{}' for you in this study."


def in_address(
    widget: Callable[..., Any],
    label: str,
    parameter: str,
    options: Sequence[str],
    usual: str | list[str] | None,
    *,
    resets: Sequence[str] = (),
    missing: str = "The link asks for '{}', which is not among the choices here.",
    **looks: Any,
) -> Any:
    """Draws a widget that shows what the address says, or else `usual` (a list, if it takes several).

    A value that is no option ends the page with the words `missing`. A change drops the `resets`.
    """
    key, asked = f"choose_{parameter}", [one for one in st.query_params.get_all(parameter) if one]
    known = [one for one in asked if one in options]
    if not asked:
        st.session_state[key] = usual
    else:
        st.session_state[key] = known if isinstance(usual, list) else next(iter(known), None)

    def changed() -> None:
        _write(parameter, st.session_state[key])
        for name in resets:
            _write(name, None)

    chosen = widget(label, options, key=key, on_change=changed, **looks)
    if unknown := [one for one in asked if one not in options]:
        raise HubbubError(f"{missing.format(unknown[0])} Choose again under {label}.")
    if chosen and not asked:  # so that a copied link shows the same
        _write(parameter, chosen)
    return chosen


def _write(parameter: str, chosen: str | list[str] | None) -> None:
    if chosen:
        st.query_params[parameter] = chosen
    else:
        st.query_params.pop(parameter, None)


def choose(
    label: str,
    parameter: str,
    titles: Mapping[str, str],
    usual: str | None = None,
    width: int = 160,
    **details: Any,
) -> str:
    """One of the keys of `titles`. At first it is `usual`, or else the first. See `in_address`."""
    # The browser tells options apart by their titles, so equal ones get their key.
    counts = Counter(titles.values())
    shown = {value: title if counts[title] == 1 else f"{title} ({value})" for value, title in titles.items()}
    first = usual if usual is not None and usual in titles else next(iter(titles))
    return in_address(
        st.selectbox, label, parameter, list(titles), first, format_func=shown.get, width=width, **details
    )


def choose_family(study: Study, width: int = 220) -> Family | None:
    """None when the study has no family for this user. One in the address that is not theirs is refused."""
    if "family" not in st.query_params and (session := _session_in_url(study)):
        st.query_params["family"] = session.family.name
    names = {family.name: family.name for family in study.families.all()}
    if not names:
        return None
    memory = f"last_family_{study.id}"
    st.session_state[memory] = name = choose(
        "Family",
        "family",
        names,
        st.session_state.get(memory),
        width,
        resets=("session", "view", "day", "since"),
        missing=NO_SUCH_FAMILY,
    )
    return study.families.get(name)


def choose_session(study: Study, family: Family, width: int = 340) -> Session | None:
    """At first one of the day last looked at, or else the latest scored. None when there is no session."""
    in_url = _session_in_url(study)
    if in_url and in_url.family.id != family.id:  # it has been moved since the link was made
        st.query_params["family"] = in_url.family.name
        st.rerun()
    sessions = study.sessions.all(family)[::-1]
    if not sessions:
        return None
    titles = {str(session.id): session_title(session) for session in sessions}
    usual = in_url or _usual_session(study, sessions)
    session = study.sessions.get(int(choose("Session", "session", titles, str(usual.id), width)))
    st.session_state[f"last_session_{family.id}"] = session.id
    if st.session_state.get(_day_memory(family)) not in _days_of(session):
        st.session_state[_day_memory(family)] = _days_of(session)[0]
    return session


def choose_day(study: Study, family: Family, titles: Mapping[str, str], latest: str) -> str:
    """A date, or the id of a session whose start is unknown. At first it is the day last looked at."""
    session = _session_in_url(study)
    last = _days_of(session)[0] if session else st.session_state.get(_day_memory(family))
    st.session_state[_day_memory(family)] = day = choose(
        "Day",
        "day",
        titles,
        last if last in titles else latest,
        resets=("since", "session"),
        missing="This family has no scored recording on {}.",
    )
    return day


def _day_memory(family: Family) -> str:
    return f"last_day_{family.id}"


def _days_of(session: Session) -> list[str]:
    """The day of its middle comes first."""
    times_s = (session.elapsed_s / 2, *range(0, int(session.elapsed_s), 3600), max(session.elapsed_s - 1, 0))
    moments = filter(None, (local_time(session, at_s) for at_s in times_s))
    return list(dict.fromkeys(str(moment.date()) for moment in moments)) or [str(session.id)]


def _usual_session(study: Study, sessions: list[Session]) -> Session:
    family = sessions[0].family
    day, last_id = (
        st.session_state.get(_day_memory(family)),
        st.session_state.get(f"last_session_{family.id}"),
    )
    that_day = [session for session in sessions if day and day in _days_of(session)]
    choices = sorted(that_day, key=lambda session: _days_of(session)[0] != day) or sessions
    last = next((session for session in choices if session.id == last_id), None)
    return last or next(filter(study.results.is_scored, choices), choices[0])


def session_title(session: Session) -> str:
    start = session.local_start
    when = f"{start:%a} {start.day} {start:%b %Y, %H:%M}" if start else f"{session.name} (start unknown)"
    return f"{when} · {spoken_duration(session.recorded_s)}"


def _session_in_url(study: Study) -> Session | None:
    wanted = st.query_params.get("session")
    return (
        study.sessions.get(int(wanted) if wanted.isdecimal() and len(wanted) < 19 else 0) if wanted else None
    )
