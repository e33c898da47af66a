"""Tracks that are written by hand."""

import numpy as np
import polars as pl

from core.data.track_windows import links_along, links_to
from core.data.tracks import NewTrack, Track, TrackKind
from core.formats.its import ItsSegment
from core.formats.tracks.speakers import lena_track
from core.library.sessions.tracks import Addition


def add_signal(study, session, values, step_s=1.0, name="Heart rate", *, on_clock=False, **options):
    """From the session's start. Returns the session as it is then."""
    rows = pl.DataFrame(
        {"onset_s": np.arange(len(values)) * float(step_s), "value": np.asarray(values, float)}
    )
    origin = session.start if on_clock else None
    track = Track(name=name, kind=TrackKind.SIGNAL, last_s=len(values) * step_s, step_s=step_s, origin=origin)
    study.tracks.add(
        [Addition(NewTrack(track, lambda: [rows.fill_nan(None)]), links_to(track, session))], **options
    )
    return study.sessions.get(session.id)


def add_lena(study, session, segments):
    """Of (onset_s, offset_s, label, words, turns, vocalisations), in the audio."""
    new = lena_track([ItsSegment(*one) for one in segments])
    study.tracks.add([Addition(new, links_along(new.track, session.recordings))])
    return study.sessions.get(session.id)


def talk(minutes):
    """Each 10 s: 4 s of a woman's 10 words, 1 s of the child's answer, 2 s of TV, and silence."""
    pattern = [
        (0, 4, "FAN", 10, 0, 0),
        (4, 5, "CHN", 0, 1, 2),
        (5, 7, "TVN", 0, 0, 0),
        (7, 10, "SIL", 0, 0, 0),
    ]
    return [(at + on, at + off, *rest) for at in range(0, minutes * 60, 10) for on, off, *rest in pattern]


def its_segments(segments):
    def element(onset_s, offset_s, label, words, turns, vocalisations):
        counts = f'femaleAdultWordCnt="{words:.2f}"' if words else f'childUttCnt="{vocalisations}"'
        turn = f'conversationInfo="|RC|1|1|1|AICF|{"TIFR" if turns else "NT"}|FI|"'
        times = f'startTime="PT{onset_s:.2f}S" endTime="PT{offset_s:.2f}S"'
        return f'<Segment spkr="{label}" average_dB="-30" peak_dB="-20" {turn} {counts} {times}/>'

    return "".join(element(*one) for one in segments)
