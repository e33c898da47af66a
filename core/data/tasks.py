"""What a model can be asked. Other code goes by these facts, never by a task's name."""

from dataclasses import dataclass
from typing import get_args

from core.data.vocabulary import (
    LEVEL_COLUMNS,
    LEVEL_NAMES,
    LEVELS,
    SEGMENT_S,
    TAG_NAMES,
    TAG_WINDOW_S,
    TAGS,
    LabelTask,
    Task,
)


@dataclass(frozen=True)
class TaskKind:
    title: str  # of its models
    window_s: int
    answer: tuple[str, str]  # the table of a timeline, and the column, that summaries use
    class_names: tuple[str, ...]  # of the answers
    outputs: tuple[str, ...] = ()  # what its models score, unless each has classes of its own
    labels: tuple[str, ...] = ()  # the answers as coders' labels, if it can be labelled
    labels_title: str = ""
    quiet_class: int = 0
    classes_overlap: bool = True  # several can hold at once, so each has its own score
    has_correction: bool = False  # rules may change the model's own answer
    checks_detector: bool = False  # its labels say whether the high-chaos detector was right
    asks_crying: bool = False  # its clips can also be labelled for the infant's crying


TASKS: dict[Task, TaskKind] = {
    "chaos": TaskKind(
        title="Chaos",
        window_s=SEGMENT_S,
        answer=("segments", "chaos_level"),
        class_names=LEVEL_NAMES,
        outputs=LEVEL_COLUMNS,
        labels=tuple(map(str, LEVELS)),
        labels_title="Chaos levels",
        classes_overlap=False,
        has_correction=True,
        checks_detector=True,
        asks_crying=True,
    ),
    "tags": TaskKind(
        title="Sound tags",
        window_s=TAG_WINDOW_S,
        answer=("tags", "tag"),
        class_names=tuple(TAG_NAMES.values()),
        outputs=TAGS,
        labels=TAGS,
        labels_title="Sound classes",
        quiet_class=TAGS.index("white_noise"),
    ),
    "events": TaskKind(
        "Detector events", SEGMENT_S, ("segments", "candidate"), ("Not a candidate", "Candidate")
    ),
}
LABEL_TASKS: tuple[LabelTask, ...] = get_args(LabelTask)
