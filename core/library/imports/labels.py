"""Brings labels from a file into a study: all of them, or none."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from core.data.records import Recording, SpanKind
from core.data.tasks import TASKS
from core.data.vocabulary import CRY, CRYING, NO_CRY, SEGMENT_S, TAGS
from core.errors import HubbubError
from core.formats.annotations.marks import Annotations, Mark
from core.formats.cells import heading_key
from core.formats.label_names import HOLDS_LEVELS, IGNORE, LabelMapping
from core.library.access.permissions import Permission
from core.library.imports.earlier_labels import settle
from core.library.imports.label_options import WHOLE_FILE, ImportOptions
from core.library.imports.recording_names import RecordingNames
from core.library.sessions.labels import HEARD, Label, Queue
from core.library.study import Study
from core.wording import count_text

_QUEUES = {queue.value: queue for queue in Queue} | {"unfiltered": Queue.RANDOM, "filtered": Queue.SELECTED}


@dataclass(frozen=True)
class Imported:
    name: str
    added: int
    recordings: int
    notes: list[str]

    @property
    def summary(self) -> str:
        labels, recordings = count_text(self.added, "label"), count_text(self.recordings, "recording")
        return f"{self.name}: added {labels} to {recordings}."


def import_labels(study: Study, file: Annotations, options: ImportOptions | None = None) -> Imported:
    study.require(Permission.LABEL)
    options = options or ImportOptions()
    if not 0 <= options.clip_offset_s < math.inf:
        raise HubbubError("The clip's offset is where it starts in the recording, so it is 0 or more.")
    marks = _in_tiers(file, options.tiers)
    intervals = [mark for mark in marks if mark.onset_s != mark.offset_s]
    meant = [pair for pair in _with_meanings(intervals, options.mapping, file.name) if pair[1] != IGNORE]
    first_s, last_s = options.heard_s or (-math.inf, math.inf)
    inside = [
        (mark._replace(onset_s=max(mark.onset_s, first_s), offset_s=min(mark.offset_s, last_s)), meaning)
        for mark, meaning in meant
        if mark.onset_s < last_s and mark.offset_s > first_s
    ]
    placer = _Placer(study, file, options)
    placed = [(mark, placer.label(mark, meaning)) for mark, meaning in inside]
    _refuse_conflicts(placed)
    labels = list(_with_heard([label for _, label in placed], placer))
    if not labels:
        raise HubbubError(f"{file.name} has no labels to import. Check the file, the mapping and the range.")
    withdrawn = sum(map(placer.is_withdrawn, labels))
    labels = study.labels.storable(labels)
    if not labels:
        raise HubbubError(f"Every label of {file.name} lies in time that the family has withdrawn.")
    is_signed = any(mark.coder for mark, _ in inside)
    settled = settle(
        study,
        file.name,
        labels,
        options.earlier,
        is_excerpt=bool(options.tiers or options.clip_offset_s),
        coder_from="file" if is_signed else "option" if options.coder else "account",
    )
    if not settled.is_repeat:
        study.label_imports.add(file.name, settled.labels, settled.replacing)
    added = len(labels) - len(settled.known)
    levels = [one for one in labels if one.task == "chaos"]
    too_short = sum(one.offset_s - one.onset_s < SEGMENT_S / 2 for one in levels)
    counts = {
        "Already there": len(labels) - added,
        "Cut or left out, as the family has withdrawn that time": withdrawn,
        "Left out as blank or ignored": len(intervals) - len(meant),
        "Left out as points with no length": len(marks) - len(intervals),
        "Left out as outside the annotated range": len(meant) - len(inside),
        f"Levels too short to decide a {SEGMENT_S} s segment alone": too_short,
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    notes += [*settled.notes, *file.notes]
    if options.queue is Queue.SELECTED and all(label.queue is Queue.SELECTED for label in labels):
        notes.append("They count as filtered, since they were not said to be random or continuous.")
    if (tags := {one.label for one in labels if one.task == "tags"}) and tags <= set(TAGS):
        notes.append("No annotated range was given, so time without a label counts as unheard.")
    return Imported(file.name, added, len({label.recording_id for label in labels}), notes)


def find_recording(study: Study, file: Annotations) -> Recording | None:
    """The one that the file names, or that is named like it."""
    try:
        return _Placer(study, file, ImportOptions()).recording(Mark("", 0, 0, file.name))
    except HubbubError:
        return None


def _in_tiers(file: Annotations, tiers: tuple[str, ...]) -> list[Mark]:
    present = {mark.tier.casefold(): mark.tier for mark in file.marks if mark.tier}
    if absent := [tier for tier in tiers if tier.casefold() not in present]:
        raise HubbubError(
            f"{file.name} has no labels in a tier '{absent[0]}'. It has: {_listed(present.values())}."
        )
    wanted = {tier.casefold() for tier in tiers}
    return [mark for mark in file.marks if not tiers or mark.tier.casefold() in wanted]


def _with_meanings(marks: list[Mark], mapping: LabelMapping, name: str) -> list[tuple[Mark, str]]:
    meaning_of = cache(mapping.for_marks(marks).meaning)
    if unknown := [mark for mark in marks if meaning_of(mark.tier, mark.text) is None]:
        raise HubbubError(
            f"{unknown[0].origin}: Hubbub does not know what {_listed(mark.text for mark in unknown)} should "
            f"mean, so nothing in {name} was imported. Map each label or tier to a level from 0 to 3, to one "
            f"of {', '.join(TAGS)}, or to {IGNORE} (on the command line: --map FEM=adult_speech, or "
            f"--map TIER={HOLDS_LEVELS} for a tier of levels)."
        )
    return [(mark, meaning_of(mark.tier, mark.text) or IGNORE) for mark in marks]


def _listed(texts: Iterable[str]) -> str:
    names = list(dict.fromkeys(texts))
    more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(repr(name[:40]) for name in names[:8]) + more or "none"


@dataclass
class _Placer:
    """Puts a mark on its recording."""

    study: Study
    file: Annotations
    options: ImportOptions

    def __post_init__(self) -> None:
        self._names = RecordingNames(self.study.sessions.all())
        self._withdrawn: dict[int, list[tuple[float, float]]] = {}
        self._found: dict[tuple[str, str], Recording] = {}
        for session in self.study.sessions.all():
            for recording in session.recordings:
                self._withdrawn[recording.id] = recording.intervals(SpanKind.WITHDRAWN)

    def is_withdrawn(self, label: Label) -> bool:
        spans = self._withdrawn.get(label.recording_id, ())
        return any(first_s < label.offset_s and label.onset_s < last_s for first_s, last_s in spans)

    def label(self, mark: Mark, meaning: str) -> Label:
        recording, shift_s = self.recording(mark), self.options.clip_offset_s
        onset_s, offset_s = mark.onset_s + shift_s, mark.offset_s + shift_s
        # A last label may run a little past the end, as a whole segment.
        if (
            not 0 <= onset_s < min(offset_s, recording.duration_s)
            or offset_s > recording.duration_s + SEGMENT_S
        ):
            raise HubbubError(
                f"{mark.origin}: {onset_s:g} s to {offset_s:g} s does not lie in {recording.name}, which "
                f"lasts {recording.duration_s:g} s. Times are seconds from the start of the audio file; "
                "check them and the clip's offset."
            )
        if mark.queue and heading_key(mark.queue) not in _QUEUES:
            raise HubbubError(f"{mark.origin}: '{mark.queue[:40]}' should be one of: {', '.join(_QUEUES)}.")
        return Label(
            recording.id,
            "chaos" if meaning in TASKS["chaos"].labels else CRYING if meaning in (CRY, NO_CRY) else "tags",
            meaning,
            onset_s,
            offset_s,
            mark.coder or self.options.coder or self.file.coder or self.study.user.name,
            _QUEUES[heading_key(mark.queue)] if mark.queue else self.options.queue,
        )

    def recording(self, mark: Mark) -> Recording:
        if self.options.recording and not mark.audio:
            return self.options.recording
        name = mark.audio or self.options.audio or self.file.audio or self.file.name
        family = mark.family or self.options.family
        if (name, family) not in self._found:
            self._found[name, family] = self._find(name, family, mark.origin)
        return self._found[name, family]

    def _find(self, name: str, family: str, origin: str) -> Recording:
        found = self._names.matching(name, family)
        if len(found) == 1:
            return next(iter(found))
        shown = PurePosixPath(name.replace("\\", "/")).name[:200]
        if found:
            raise HubbubError(
                f"{origin}: several recordings are named '{shown}' (families: "
                f"{_listed(session.family.name for session in found.values())}). Name the family, in a "
                "`family` column or with --family, or give the audio's folder too."
            )
        raise HubbubError(
            f"{origin}: there is no recording named '{shown}' in "
            f"{f'family {family!r}' if family else 'this study'}. Add the recording first, or name it in an "
            "`audio` column or with --audio."
        )


def _refuse_conflicts(placed: list[tuple[Mark, Label]]) -> None:
    """One coder cannot give the same sound two levels. Edges drawn by hand may overlap a little."""
    reach: dict[tuple[int, str], dict[str, tuple[float, Mark]]] = defaultdict(dict)
    for mark, label in sorted(placed, key=lambda pair: pair[1].onset_s):
        if label.task != "chaos":
            continue
        ends = reach[label.recording_id, label.coder]
        for level, (end_s, earlier) in ends.items():
            if level != label.label and min(end_s, label.offset_s) - label.onset_s > SEGMENT_S / 2:
                raise HubbubError(
                    f"{earlier.origin} and {mark.origin} give the same time different levels. If two people "
                    "coded it, add a `coder` column, or import one tier at a time."
                )
        if label.label not in ends or label.offset_s > ends[label.label][0]:
            ends[label.label] = label.offset_s, mark


def _with_heard(labels: list[Label], placer: _Placer) -> Iterator[Label]:
    """Adds the annotated range, and narrows each one to the sounds that were listened for."""
    options, file = placer.options, placer.file
    named = {label.label for label in labels} | set(options.mapping.meanings.values())
    sounds = [tag for tag in TAGS if tag in (options.listened_for or named)]
    with_crying = CRY in named and NO_CRY not in named  # a file with both says itself where there was none
    if with_crying and "child_voice" in sounds:  # which would otherwise count as absent during a cry
        labels += [one._replace(task="tags", label="child_voice") for one in labels if one.label == CRY]
    if options.heard_s and (sounds or with_crying):
        blank = Mark(HEARD, 0, 0, f"{file.name}, the annotated range")
        sources = dict.fromkeys(
            blank._replace(audio=mark.audio, family=mark.family, coder=mark.coder, queue=mark.queue)
            for mark in file.marks
        )
        for mark in sources or [blank]:
            first_s, last_s = (
                file.extent_s if options.heard_s == WHOLE_FILE and file.extent_s else options.heard_s
            )
            if last_s == math.inf:
                if options.clip_offset_s:
                    raise HubbubError(
                        f"{file.name} does not say how long its clip is. Give the range, such as 0-600."
                    )
                last_s = placer.recording(mark).duration_s
            labels.append(placer.label(mark._replace(onset_s=first_s, offset_s=last_s), HEARD))
    for label in labels:
        if label.label == HEARD and with_crying:
            yield label._replace(task=CRYING)
        if label.label == HEARD and len(sounds) < len(TAGS):
            yield from (label._replace(label=f"{HEARD}:{tag}") for tag in sounds)
        else:
            yield label
