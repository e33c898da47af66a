"""How a file's labels stand to those of earlier imports: the same again, a copy, or a correction."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from core.errors import HubbubError
from core.library.sessions.label_imports import LabelImport
from core.library.sessions.labels import HEARD, Label
from core.library.study import Study

Answer = Literal["ask", "replace", "keep"]
Place = tuple[int, str, float, float]


class EarlierImportError(HubbubError):
    """Only the user knows whether the file takes the place of an earlier one."""

    def __init__(self, doubt: str) -> None:
        super().__init__(f"{doubt} Nothing was imported. Add --replace or --keep-both.")
        self.doubt = doubt


@dataclass
class Settled:
    labels: list[Label]
    replacing: list[LabelImport] = field(default_factory=list)
    known: set[Label] = field(default_factory=set)  # those that are there already
    is_repeat: bool = False
    notes: list[str] = field(default_factory=list)


def settle(
    study: Study, name: str, labels: list[Label], answer: Answer, *, is_excerpt: bool, coder_from: str
) -> Settled:
    """`is_excerpt`: of a clip or of some tiers. `coder_from` is "file", "option" or "account"."""
    recordings = {label.recording_id for label in labels}
    earlier = [
        (one, study.label_imports.labels_of(one.id))
        for one in study.label_imports.all()
        if not recordings.isdisjoint(one.recordings)
    ]
    spelt = {coder.casefold(): coder for one, _ in earlier for coder in one.coders}
    labels = [label._replace(coder=spelt.get(label.coder.casefold(), label.coder)) for label in labels]
    settled, ours = Settled(labels), set(labels)
    if answer != "replace" and any(theirs == ours for _, theirs in earlier):
        return Settled(labels, known=ours, is_repeat=True)
    for one, theirs in earlier:
        if coder_from == "file" or answer == "keep" or not _is_copy(set(settled.labels), theirs):
            continue
        if answer == "replace":
            settled.replacing.append(one)
        elif coder_from == "option":
            raise EarlierImportError(f"{name} repeats the labels of {one.title} under another coder's name.")
        else:
            coders = {_unsigned(label): label.coder for label in theirs}
            settled.labels = [
                label._replace(coder=coders.get(_unsigned(label), label.coder)) for label in settled.labels
            ]
            settled.notes.append(
                f"Labels that repeat {one.title} keep its coder. If someone else made them anew, import the "
                "file again and name that coder."
            )
    ours = set(settled.labels)
    for one, theirs in earlier:
        is_namesake = one.name == name and any(label.coder in one.coders for label in ours)
        is_grown = is_namesake and theirs < ours and one.person == study.user.name
        corrects = _corrects(ours, theirs, is_namesake and not is_excerpt)
        if answer == "ask" and corrects:
            raise EarlierImportError(f"{name} looks like a correction of {one.title}.")
        if is_grown or (answer == "replace" and (corrects or (is_namesake and not is_excerpt))):
            settled.replacing.append(one)
        elif is_namesake and theirs != ours:
            settled.notes.append(f"The labels of {one.title} stay too.")
        settled.is_repeat |= theirs == ours and answer != "replace"
        settled.known |= theirs & ours
    for one in {one.id: one for one in settled.replacing}.values():
        rest = "" if recordings >= one.recordings.keys() else ", which keeps its labels on other recordings"
        settled.notes.append(f"It replaces {one.title}{rest}.")
    return settled


def _unsigned(label: Label) -> tuple[object, ...]:
    return *_place(label), label.label


def _place(label: Label) -> Place:
    return label.recording_id, label.task, label.onset_s, label.offset_s


def _is_copy(ours: set[Label], theirs: set[Label]) -> bool:
    """Two coders do not agree on every label and edge of a file."""
    if {label.coder for label in ours} & {label.coder for label in theirs}:
        return False
    ours_unsigned, theirs_unsigned = set(map(_unsigned, ours)), set(map(_unsigned, theirs))
    return ours_unsigned <= theirs_unsigned or theirs_unsigned <= ours_unsigned


def _corrects(ours: set[Label], theirs: set[Label], is_namesake: bool) -> bool:
    """Whether one coder's earlier labels on these recordings would stay in force against the file."""
    covered, said = {(one.recording_id, one.coder) for one in ours}, {one[:-1] for one in ours}
    theirs = {one for one in theirs if (one.recording_id, one.coder) in covered}
    dropped = [one for one in theirs if one[:-1] not in said]  # whatever their queue
    said_before = {one[:-1] for one in theirs}
    fresh = [one for one in ours if one[:-1] not in said_before]
    if not dropped:
        return False
    if is_namesake:
        return len(dropped) < len(theirs) or _interleave(dropped, ours)
    relabelled = {_place(one) for one in dropped if not one.label.startswith(HEARD)} & set(map(_place, fresh))
    return bool(relabelled) or (2 * len(dropped) <= len(theirs) and _interleave(dropped, fresh))


def _interleave(labels: Iterable[Label], others: Collection[Label]) -> bool:
    """Whether any lies within the stretch that the others of its recording and task span."""
    extents: dict[tuple[int, str], tuple[float, float]] = {}
    for one in others:
        first_s, last_s = extents.get(key := (one.recording_id, one.task), (one.onset_s, one.offset_s))
        extents[key] = min(first_s, one.onset_s), max(last_s, one.offset_s)
    return any(
        (extent := extents.get((one.recording_id, one.task)))
        and one.onset_s < extent[1]
        and extent[0] < one.offset_s
        for one in labels
    )
