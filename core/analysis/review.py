"""Chooses clips for a person to label, and keeps their answers."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from core.analysis.estimates.clips import random_windows
from core.analysis.estimates.strata import catching_up
from core.analysis.evaluation.windows import KEY, TOLERANCE_S, study_windows
from core.data.records import Session
from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, NO_CRY, LabelTask
from core.errors import HubbubError
from core.library.access.permissions import Permission
from core.library.sessions.labels import HEARD, UNFILTERED, Label, Queue, usable_stretches
from core.library.study import Study

ReviewQueue = Literal["random", "continuous", "candidates", "uncertain"]

DOUBLE_CODED_SHARE = 0.1  # as in Khan et al.
SESSIONS_PER_BATCH = 6  # that candidates and uncertain clips are drawn from
OVERDRAWN = 500  # times as many random clips as are wanted, for the most urgent to be taken from
SECOND_OPINION_EVERY = 4  # clips, while any are due


class ReviewClip(NamedTuple):
    session_id: int
    recording_id: int
    onset_s: float
    offset_s: float
    elapsed_s: float
    queue: str


class Saved(NamedTuple):
    label_ids: list[int]
    model_answer: str | None  # None until the session is scored
    model_crying: bool = False


@dataclass(frozen=True)
class Review:
    study: Study
    task: LabelTask

    def __post_init__(self) -> None:
        self.study.require(Permission.LABEL)
        self.study.require(Permission.LISTEN)

    def next_clips(
        self,
        queue: ReviewQueue,
        sessions: Sequence[Session],
        count: int,
        *,
        passed: Sequence[tuple[int, float]] = (),
        from_elapsed_s: float = 0,
        double_coded_share: float = DOUBLE_CODED_SHARE,
        rng: Generator | None = None,
    ) -> list[ReviewClip]:
        """Clips that need a label. `passed` are the (recording, onset) of those skipped or handed out.

        A share of what others labelled is mixed in for a second opinion, and keeps the queue it came from.
        """
        rng, sessions = rng or np.random.default_rng(), self.study.sessions.current(sessions)
        playable = [one for one in sessions if all(audio.has_audio for audio in one.recordings)]
        windows = study_windows(self.study, self.task)
        skipped = pl.DataFrame(list(passed), schema=windows.select(KEY).schema, orient="row")
        # Passing over clips that were picked for their content would leave the random ones too calm.
        settled = windows.filter("unfiltered") if queue in UNFILTERED else windows
        done = pl.concat([settled.select(KEY), skipped]).unique()
        if queue == "continuous":
            fresh = self._in_order(playable, from_elapsed_s, done)
        elif queue == "random":
            fresh = self._at_random(playable, 2 * count, done, rng)
        else:
            fresh = self._by_model(playable, queue, count, done, rng)
        by_id = {session.id: session for session in playable}
        clips = self._clips(fresh.head(2 * count).with_columns(queue=pl.lit(queue)), by_id)[:count]
        if queue != "continuous":
            due = self._due(windows, double_coded_share).join(skipped, on=KEY, how="anti")
            due = due.filter(pl.col("session_id").is_in(list(by_id)))
            due = due.join(fresh.head(2 * count), on=KEY, how="anti")
            wanted = max(count // SECOND_OPINION_EVERY, count - len(clips))
            for clip in self._clips(due[rng.permutation(len(due))[:wanted]], by_id):
                clips.insert(int(rng.integers(min(len(clips), count - wanted) + 1)), clip)
        return clips[:count]

    def save(self, clip: ReviewClip, labels: Sequence[str]) -> Saved:
        """One level, or every sound heard with the main one first. No sounds means none of the seven.

        A level may come with CRY or NO_CRY.
        """
        session, kind = self.study.sessions.get(clip.session_id), TASKS[self.task]
        offset_s = clip.onset_s + kind.window_s
        crying = [name for name in labels if kind.asks_crying and name in (CRY, NO_CRY)][:1]
        labels = [name for name in labels if name not in crying]
        if not set(labels) <= set(kind.labels) or not (len(labels) == 1 or kind.classes_overlap):
            raise HubbubError("Choose one level, or any of the sounds.")
        fits = usable_stretches([session]).filter(
            pl.col("recording_id") == clip.recording_id,
            pl.col("usable_onset_s") <= clip.onset_s,
            pl.col("usable_offset_s") >= pl.min_horizontal(offset_s, "duration_s"),
        )
        if fits.is_empty() or clip.onset_s % kind.window_s:
            raise HubbubError("This clip has been excluded or withdrawn, so it was not labelled. Skip it.")
        place = clip.onset_s, offset_s, self.study.user.name, Queue(clip.queue)
        names = [*labels, HEARD] if kind.classes_overlap else labels
        ids = self.study.labels.add(
            Label(clip.recording_id, CRYING if name in crying else self.task, name, *place)
            for name in (*names, *crying)
        )
        table = self.study.predictions.of(session, self.study.models, self.task)
        here = (pl.col("recording_id") == clip.recording_id) & (pl.col("onset_s") == clip.onset_s)
        found = table.filter(here).select("predicted", "infant_cry").rows() if table is not None else []
        return Saved(ids, kind.labels[found[0][0]], found[0][1]) if found else Saved(ids, None)

    def _cells(self, sessions: Sequence[Session]) -> pl.DataFrame:
        """Each usable stretch with the `first` of its whole windows, and their `count`."""
        window_s, end_s = TASKS[self.task].window_s, pl.col("usable_offset_s")
        first = (pl.col("usable_onset_s") / window_s).ceil().cast(pl.Int64)
        count = (((end_s + TOLERANCE_S) // window_s).cast(pl.Int64) - first).clip(0)
        return usable_stretches(sessions).select("session_id", "recording_id", first=first, count=count)

    def _at_random(
        self, sessions: Sequence[Session], count: int, done: pl.DataFrame, rng: Generator
    ) -> pl.DataFrame:
        """Every second is as likely as any other, but sessions that labelling has missed catch up."""
        cells, window_s = self._cells(sessions).filter(pl.col("count") > 0), float(TASKS[self.task].window_s)
        if cells.is_empty():
            return cells.select("session_id", "recording_id", onset_s=pl.lit(0.0)).clear()
        ends = cells["count"].cum_sum().to_numpy()
        drawn = rng.choice(ends[-1], min(count * OVERDRAWN + len(done), ends[-1]), replace=False)
        stretch = np.searchsorted(ends, drawn, side="right")
        cell = pl.col("first") + pl.col("count") - pl.Series(ends[stretch] - drawn, dtype=pl.Int64)
        # An exponential race puts an even sample in the order of a weighted one.
        turn = rng.exponential(size=len(drawn)) / self._urgency(sessions, cells)[stretch]
        windows = cells[stretch].select("session_id", "recording_id", onset_s=cell * window_s)
        return windows[np.argsort(turn)].join(done, on=KEY, how="anti", maintain_order="left")

    def _urgency(self, sessions: Sequence[Session], cells: pl.DataFrame) -> NDArray[np.float64]:
        known = {one.id: (one.family.name, one.start and one.start.timestamp()) for one in sessions}
        sizes = cells.group_by("session_id", maintain_order=True).agg(pl.sum("count")).rows()
        table = pl.DataFrame(
            [(key, *known[key], size) for key, size in sizes],
            {"session_id": pl.Int64, "family": pl.String, "start_s": pl.Float64, "seconds": pl.Float64},
            orient="row",
        )
        labels = Counter(random_windows(self.study, self.task).unique("draw", keep="first")["session_id"])
        weights = catching_up(table, np.array([labels[key] for key, _ in sizes]))
        return cells["session_id"].replace_strict(table["session_id"], weights).to_numpy()

    def _in_order(
        self, sessions: Sequence[Session], from_elapsed_s: float, done: pl.DataFrame
    ) -> pl.DataFrame:
        if len(sessions) > 1:
            raise HubbubError("Choose one session for a continuous stretch.")
        onset_s = pl.int_ranges("first", pl.col("first") + pl.col("count")) * float(TASKS[self.task].window_s)
        windows = (
            self._cells(sessions).select("session_id", "recording_id", onset_s=onset_s).explode("onset_s")
        )
        stretches = [
            windows.filter(
                pl.col("recording_id") == part.recording.id,
                pl.col("onset_s").is_between(first_s, last_s, closed="left"),
            )
            for session in sessions
            for part, first_s, last_s in session.locate(from_elapsed_s, session.elapsed_s)
        ]
        return pl.concat([windows.clear(), *stretches]).join(done, on=KEY, how="anti", maintain_order="left")

    def _by_model(
        self, sessions: Sequence[Session], queue: ReviewQueue, count: int, done: pl.DataFrame, rng: Generator
    ) -> pl.DataFrame:
        found, models = [self._at_random([], 0, done, rng)], self.study.models
        for index in rng.permutation(len(sessions)):
            table = self.study.predictions.of(sessions[index], models, self.task)
            if table is None:
                continue
            table = table.join(done, on=KEY, how="anti").with_columns(
                session_id=pl.lit(sessions[index].id, pl.Int64)
            )
            table = (
                table.filter("candidate")
                if queue == "candidates"
                else table.bottom_k(count // 2 + 1, by="certainty")
            )
            found += [table.select(found[0].columns)] if len(table) else []
            if len(found) > SESSIONS_PER_BATCH:
                break
        pool = pl.concat(found)
        return pool[rng.permutation(len(pool))]

    def _due(self, windows: pl.DataFrame, share: float) -> pl.DataFrame:
        """The same windows for every coder and on every day, so that the share holds."""
        alone = windows.filter(
            pl.len().over(KEY) == 1, pl.col("coder").str.to_lowercase() != self.study.user.name.lower()
        )
        places = (
            f"{recording_id} {onset_s}".encode() for recording_id, onset_s in alone.select(KEY).iter_rows()
        )
        lots = np.frombuffer(b"".join(hashlib.sha256(place).digest()[:4] for place in places), "<u4")
        return alone.filter(lots < share * 2.0**32)

    def _clips(self, rows: pl.DataFrame, sessions: dict[int, Session]) -> list[ReviewClip]:
        """Leaves out a window that spans a pause, since it cannot be played in one piece."""
        clips = []
        for session_id, recording_id, onset_s, queue in rows.select("session_id", *KEY, "queue").iter_rows():
            for part in sessions[session_id].parts:
                offset_s = min(onset_s + TASKS[self.task].window_s, part.recording.duration_s)
                if (
                    part.recording.id == recording_id
                    and part.onset_s <= onset_s
                    and offset_s <= part.offset_s
                ):
                    clips.append(
                        ReviewClip(session_id, recording_id, onset_s, offset_s, onset_s + part.shift_s, queue)
                    )
        return clips
