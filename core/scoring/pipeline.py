"""Maps `score_chunk` over a file, on this machine's cores or on a cluster, and caches each result."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from threadpoolctl import threadpool_limits

from core.audio.chunk import CHUNK_S, GRID_S, Chunk
from core.audio.decode import iter_chunks, read_chunk
from core.audio.probe import AudioInfo, require_unchanged
from core.errors import HubbubError
from core.models.card import Model
from core.progress import Progress, no_progress
from core.scoring.cache import AudioScores
from core.scoring.outputs import ChunkTables, Output, outputs_of, score_chunk

MAX_THREADS = 8  # each holds a chunk in memory
MAX_CHUNK_CPU_S = 20

Scored = dict[int, ChunkTables]  # by the chunk's onset


@dataclass
class Scorer:
    """Several threads may score a file each; `width` bounds the chunks in flight over all of them."""

    executor: Executor
    width: int
    remote: bool = False
    chunk_s: int = CHUNK_S
    _slots: threading.Semaphore = field(init=False)

    def __post_init__(self) -> None:
        if self.chunk_s <= 0 or self.chunk_s % GRID_S:
            raise ValueError(f"chunk_s must be a multiple of {GRID_S}, not {self.chunk_s}")
        self._slots = threading.Semaphore(self.width + 1)  # one is decoded while the others are scored

    def score(
        self,
        info: AudioInfo,
        scores: AudioScores,
        models: Sequence[Model],
        progress: Progress = no_progress,
    ) -> None:
        """Compute what `scores` lacks for these models, or holds damaged, resuming after its chunks."""
        with scores.lock():
            outputs = [output for output in outputs_of(models) if not scores.is_intact(output.key)]
            if outputs:
                self._complete(info, scores, outputs, progress)
        progress(1.0)

    def _complete(
        self, info: AudioInfo, scores: AudioScores, outputs: list[Output], progress: Progress
    ) -> None:
        chunk_s = min(self.chunk_s, _longest_chunk_s([output.model for output in outputs if output.model]))
        if info.seekable and info.duration_s <= chunk_s:  # a single chunk needs no joining
            for tables in self._submit(_score_at, info, 0, chunk_s, outputs).result().values():
                require_unchanged(info)
                for key, table in tables.items():
                    scores.write(key, table)
            return
        done = set.intersection(*(scores.finished_chunks(output.key, chunk_s) for output in outputs))
        with closing(_in_order(self._tasks(info, chunk_s, outputs, frozenset(done)), self.width)) as results:
            for scored in results:
                require_unchanged(info)  # or other audio would be cached under this checksum
                for onset_s, tables in scored.items():
                    for key, table in tables.items():
                        scores.write_chunk(key, chunk_s, onset_s, table)
                    done.add(onset_s)
                    progress(min(len(done) * chunk_s / max(info.duration_s, 1), 1.0))
        if not done:
            raise HubbubError(f"{info.path.name} holds no audio that can be decoded. Copy it again.")
        for output in outputs:
            scores.join_chunks(output.key, chunk_s)

    def _tasks(
        self, info: AudioInfo, chunk_s: int, outputs: list[Output], done: frozenset[int]
    ) -> Iterator[Future[Scored]]:
        if info.seekable:
            for onset_s in range(0, math.ceil(info.duration_s), chunk_s):
                if onset_s not in done:
                    yield self._submit(_score_at, info, onset_s, chunk_s, outputs)
        elif self.remote:  # audio is never sent over the network, so one worker takes the whole file
            yield self._submit(_score_in_sequence, info, chunk_s, outputs, done)
        else:
            for chunk in iter_chunks(info, chunk_s, minds_offsets=True):
                if chunk.onset_s not in done:
                    yield self._submit(_score, chunk, outputs)
                del chunk  # or it stays in memory while the next is decoded

    def _submit(self, task: Callable[..., Scored], *arguments: object) -> Future[Scored]:
        self._slots.acquire()
        future = self.executor.submit(task, *arguments)
        future.add_done_callback(lambda _: self._slots.release())
        return future


@contextmanager
def local_scorer(threads: int | None = None, chunk_s: int = CHUNK_S) -> Iterator[Scorer]:
    """Threads suffice: decoding, FFTs and the networks all release the interpreter's lock."""
    threads = threads or usual_threads()
    with threadpool_limits(1), ThreadPoolExecutor(threads, "scoring") as executor:
        yield Scorer(executor, threads, chunk_s=chunk_s)


def expected_seconds(models: Sequence[Model], audio_s: float) -> float:
    """On this machine, from each model's trial run. Results that are cached already are not counted off."""
    return _cpu_seconds(models, audio_s) / usual_threads()


def _cpu_seconds(models: Sequence[Model], audio_s: float) -> float:
    return sum(model.card.cpu_seconds_per_hour or 0 for model in models) * audio_s / 3600


def _longest_chunk_s(models: Sequence[Model]) -> int:
    """Slow models get short chunks, so that progress shows, cancelling is quick and every core has work."""
    return GRID_S * max(1, int(MAX_CHUNK_CPU_S / max(_cpu_seconds(models, GRID_S), 1e-3)))


def usual_threads() -> int:
    return min(os.process_cpu_count() or 1, MAX_THREADS)


def _in_order(tasks: Iterator[Future[Scored]], ahead: int) -> Generator[Scored]:
    pending: deque[Future[Scored]] = deque()
    try:
        for future in tasks:
            pending.append(future)
            while pending and (pending[0].done() or len(pending) > 2 * ahead):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _score(chunk: Chunk, outputs: list[Output]) -> Scored:
    return {chunk.onset_s: score_chunk(chunk, outputs)}


def _score_at(info: AudioInfo, onset_s: int, chunk_s: int, outputs: list[Output]) -> Scored:
    return _score(read_chunk(info, onset_s, chunk_s, minds_offsets=True), outputs)


def _score_in_sequence(info: AudioInfo, chunk_s: int, outputs: list[Output], done: frozenset[int]) -> Scored:
    chunks = (chunk for chunk in iter_chunks(info, chunk_s, minds_offsets=True) if chunk.onset_s not in done)
    return {chunk.onset_s: score_chunk(chunk, outputs) for chunk in chunks}
