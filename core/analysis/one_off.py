"""Scoring files that belong to no study. The library lends its models and its cache."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from core import __version__
from core.analysis.score_folders import path_checksum, score_folders, write_scores
from core.audio.discover import find_audio
from core.audio.info import AudioInfo
from core.audio.probe import probe
from core.checksum import sha256_of
from core.data.records import Family, Part, Recording, Session
from core.data.vocabulary import LEVELS, TAGS
from core.errors import HubbubError
from core.library.derived.signal_flags import signal_flags
from core.library.derived.timeline import Timeline, build_timeline
from core.library.folders import Folders
from core.models.registry import Registry, set_title
from core.progress import Progress, no_progress
from core.scoring.cache import ScoreCache
from core.scoring.derive import SEGMENT_COLUMNS, TAG_COLUMNS
from core.scoring.pipeline import Scorer, expected_seconds, local_scorer
from core.scoring.signals import OFFSET_COLUMN, SIGNALS_KEY
from core.wording import spoken_duration

if TYPE_CHECKING:
    from core.library.catalog.withdrawals import Withdrawals

LONG_JOB_S = 60


@dataclass(frozen=True)
class Scored:
    """One file's results. `segments` and `tags` are Polars tables with the columns of the CSV files."""

    segments: pl.DataFrame
    tags: pl.DataFrame
    summary: dict[str, Any]

    def write(self, folder: str | Path) -> None:
        write_scores(Path(folder), self.segments, self.tags, self.summary)


@dataclass(frozen=True)
class Written:
    file: Path
    folder: Path
    notes: list[str]


def score(
    audio: str | Path,
    *,
    models: str = "builtin",
    chaos_model: str | None = None,
    tag_model: str | None = None,
    event_model: str | None = None,
    library: str | Path | None = None,
) -> Scored:
    """Score one file, adding nothing to a study. Asking again reads the library's cache."""
    job = OneOff([audio], models, chaos_model, tag_model, event_model, library)
    with local_scorer() as scorer:
        return job.score(probe(Path(audio)), scorer, no_progress)


class OneOff:
    def __init__(
        self,
        audio: Iterable[str | Path],
        models: str,
        chaos_model: str | None,
        tag_model: str | None,
        event_model: str | None,
        library: str | Path | None,
    ) -> None:
        self.folders = Folders.at(library)
        self.cache = ScoreCache(self.folders.scores)
        self.models = Registry(self.folders.models).model_set(
            models, chaos=chaos_model, tags=tag_model, events=event_model
        )
        self.paths = find_audio(map(Path, audio))
        self._probed: dict[Path, AudioInfo | HubbubError] = {}
        for path in self.paths:
            try:
                self._probed[path] = probe(path)
            except Exception as error:
                self._probed[path] = _failure(path, error)
        self._durations_s = {
            path: info.duration_s for path, info in self._probed.items() if isinstance(info, AudioInfo)
        }

    def expected_time(self) -> str | None:
        """In words, for a long job only."""
        seconds = expected_seconds(self.models.models, sum(self._durations_s.values()))
        return spoken_duration(seconds) if seconds > LONG_JOB_S else None

    def write_all(self, out: Path, progress: Progress) -> Iterator[Written | HubbubError]:
        """A folder of tables for each file. One that fails yields its error, and the rest go on."""
        out.mkdir(parents=True, exist_ok=True)
        total_s, done_s = sum(self._durations_s.values()) or 1, {}

        def write(path: Path, folder: Path) -> Written | HubbubError:
            def advance(share: float) -> None:
                done_s[path] = share * self._durations_s[path]
                progress(sum(list(done_s.values())) / total_s)

            if isinstance(info := self._probed[path], HubbubError):
                return info
            try:
                scored = self.score(info, scorer, advance)
                scored.write(folder)
            except Exception as error:
                return _failure(path, error)
            return Written(path, folder, scored.summary["notes"])

        with local_scorer() as scorer:
            files = ThreadPoolExecutor(scorer.width, "files")
            try:
                folders = score_folders(self.paths, out)
                for outcome in [files.submit(write, *job) for job in zip(self.paths, folders, strict=True)]:
                    while wait([outcome], 0.2).not_done:  # an endless wait would not notice Ctrl+C
                        pass
                    yield outcome.result()
            finally:
                files.shutdown(wait=False, cancel_futures=True)

    def score(self, info: AudioInfo, scorer: Scorer, progress: Progress) -> Scored:
        content_hash = sha256_of(info.path)
        cache = self._current_cache(content_hash)
        scores = cache[content_hash]
        scorer.score(info, scores, self.models.models, progress)
        offsets_s = scores.read(SIGNALS_KEY, ["offset_s"])["offset_s"]
        if offsets_s.is_empty():
            raise HubbubError(f"{info.path} holds no audio that can be decoded. Copy it again.")
        duration_s = offsets_s[-1]
        spans = self._withdrawals.of_file(info, content_hash) if self._withdrawals else ()
        recording = Recording(content_hash=content_hash, duration_s=duration_s, spans=spans)
        session = Session(family=Family(0, "", "UTC", {}), parts=(Part(0, recording, 0.0, duration_s, 0.0),))
        timeline = build_timeline(session, self.models, cache)
        extra = (
            ["excluded", "no_signal"]
            if timeline.segments["no_signal"].any()
            else ["excluded"]
            if spans
            else []
        )
        return Scored(
            timeline.segments.select(*SEGMENT_COLUMNS, *extra),
            timeline.tags.select(*TAG_COLUMNS, *extra),
            _summary(info, timeline),
        )

    def _current_cache(self, content_hash: str) -> ScoreCache:
        """Scores from before offsets were left out stay for their study. New ones go in a folder inside."""
        stored = self.cache[content_hash]
        is_outdated = stored.is_intact(SIGNALS_KEY) and OFFSET_COLUMN not in stored.read(SIGNALS_KEY).columns
        return ScoreCache(stored.folder) if is_outdated else self.cache

    @cached_property
    def _withdrawals(self) -> Withdrawals | None:
        if not self.folders.catalog.exists():
            return None
        from core.library.catalog.recording_files import stored_withdrawals  # SQLAlchemy is slow to import

        return stored_withdrawals(self.folders.catalog)


def _failure(path: Path, error: Exception) -> HubbubError:
    if isinstance(error, HubbubError):
        return error
    if isinstance(error, OSError):
        return HubbubError(f"{path} was not scored ({error}). Check the path, permissions and free space.")
    return HubbubError(
        f"{path} was not scored: something unexpected went wrong ({type(error).__name__}: {error}). "
        "Try a copy that is saved as WAV."
    )


def _summary(info: AudioInfo, timeline: Timeline) -> dict[str, Any]:
    seconds = pl.col("offset_s") - pl.col("onset_s")
    segments, tags = (table.filter(~pl.col("excluded")) for table in (timeline.segments, timeline.tags))

    def minutes(table: pl.DataFrame, **rows: pl.Expr) -> dict[str, float]:
        totals = table.select(
            **{name: (seconds.filter(chosen).sum() / 60).round(3) for name, chosen in rows.items()}
        )
        return totals.row(0, named=True)

    recorded_s = timeline.segments.select(seconds.sum()).item()
    notes = list(info.notes)
    if not notes and (lost_s := timeline.session.recorded_s - recorded_s) >= 1:
        notes.append(f"{spoken_duration(lost_s)} could not be decoded, and has no rows.")
    notes += signal_flags(timeline.session, timeline.segments)
    is_cry = pl.col("infant_cry")
    return {
        "file": info.path.name,
        "sha256": timeline.session.recordings[0].content_hash,
        "path_sha256": path_checksum(info.path),
        "duration_s": timeline.session.recorded_s,
        "recorded_s": recorded_s,
        "sample_rate_hz": info.rate_hz,
        "channels": info.channels,
        "minutes_by_chaos_level": minutes(
            segments, **{str(level): pl.col("chaos_level") == level for level in LEVELS}
        ),
        "minutes_by_top_tag": minutes(tags, **{tag: pl.col("tag") == tag for tag in TAGS}),
        **minutes(segments, candidate_minutes=pl.col("candidate"), infant_cry_minutes=is_cry),
        **minutes(segments, household_high_minutes=(pl.col("chaos_level") == LEVELS[-1]) & ~is_cry),
        **minutes(timeline.segments, no_signal_minutes=pl.col("no_signal")),
        "notes": notes,
        "model_set": set_title(timeline.models.names),
        "models": timeline.models.names,
        "validation": "Not validated on these recordings.",
        "hubbub_version": __version__,
    }
