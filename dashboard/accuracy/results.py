"""The sections of the Evaluation page."""

from itertools import product

import polars as pl
import streamlit as st

from core.analysis.estimates.correctable import CORRECTABLE
from core.analysis.estimates.trust import trust
from core.analysis.evaluation.caveats import basis, pooled_row
from core.analysis.evaluation.evaluation import POOLED, Evaluation
from core.analysis.evaluation.judging import ENOUGH_LABELS, ENOUGH_PER_ROW, Judged
from core.analysis.evaluation.measures import ENOUGH_PER_PERIOD
from core.analysis.evaluation.metrics import METRIC_NAMES, confusion
from core.analysis.evaluation.references import FORMATS, REFERENCES
from core.analysis.evaluation.validation import CROSS_VALIDATED
from core.data.tasks import TASKS
from core.data.vocabulary import CRY, SOUND_NAMES
from core.formats.clock import clock_text
from core.library.access.permissions import Permission
from core.library.study import Study
from dashboard.accuracy.widgets import mount_styled, show_table
from dashboard.server.routes.clips import clip_url
from dashboard.widgets.text import plain

EXAMPLES_PER_CELL = 6
_FIGURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_NOTE = pl.when("too_few_labels").then(pl.lit("Too few labels")).otherwise(pl.lit(""))


def show_headline(evaluation: Evaluation, subset: str) -> None:
    with st.container(horizontal=True):
        for judged in evaluation.judged:
            f1, about = _headline(evaluation, judged, subset)
            with st.container(border=True, gap="xsmall", width=380):
                st.metric(
                    f"Weighted F1 of {plain(judged.model.name)}",
                    "–" if f1 is None else f"{f1:.2f}",
                    help="How well the model matches the labels, from 0 to 1. Common classes count for more.",
                )
                st.caption(about)


def _headline(evaluation: Evaluation, judged: Judged, subset: str) -> tuple[float | None, str]:
    if row := pooled_row(evaluation, judged, subset):
        return row["weighted_f1"], f"{basis(row)}."
    for figure in judged.model.card.accuracy if judged.trained_on and subset == "unfiltered" else ():
        if figure.name == CROSS_VALIDATED:
            return figure.value, f"From its training: {figure.method}. Training has each family's figure."
    return None, "No labels of this kind that it can be judged on."


def show_families(evaluation: Evaluation, subset: str) -> None:
    table = evaluation.metrics.filter(subset=subset).sort(
        pl.col("family") != POOLED, "family", maintain_order=True
    )
    if table.is_empty():
        st.caption("There are no labels here that a model can be judged on.")
        return
    table = table.with_columns(pl.col("family").replace(POOLED, "All families"), note=_NOTE)
    several = {"model": "Model"} if len(evaluation.judged) > 1 else {}
    figures = (
        {"weighted_f1": "", **METRIC_NAMES}
        if st.toggle("Precision and recall too")
        else {name: METRIC_NAMES[name] for name in ("weighted_f1", "macro_f1", "accuracy", "kappa")}
    )
    show_table(table, {"family": "Family", **several, "n": "Labels", **figures, "note": "Note"})
    st.caption(
        "Go by weighted F1. Macro F1 counts a rare class as much as a common one, so it is noisy for one "
        "family. Kappa is agreement beyond chance. The interval comes from drawing whole families again, "
        "and is too narrow with fewer than about five of them."
    )
    if len(tests := evaluation.comparisons.filter(subset=subset)):
        st.subheader("Is the difference real?", anchor=False)
        headings = {"model": "Model", "other_model": "Against", "families": "Families", "n": "Labels"}
        show_table(
            tests,
            headings | {"weighted_f1_difference": "Difference", "t": "t", "p": "p"},
            p="%.3f",
            weighted_f1_difference="%+.3f",
        )
        st.caption(
            "A paired t-test of the families' weighted F1. With p above 0.05, the difference may be chance."
        )


def show_classes(study: Study, evaluation: Evaluation, subset: str) -> None:
    may_listen = study.can(Permission.LISTEN)
    st.caption(
        "Precision: how often the model is right when it names a class. Recall: how much of a class it finds."
        + (" Click a number in the grid to hear examples." if may_listen else "")
    )
    for judged in evaluation.judged:
        if (rows := judged.subset(subset)).is_empty():
            continue
        if len(evaluation.judged) > 1:
            st.subheader(plain(judged.model.name), anchor=False)
        is_small = len(TASKS[evaluation.task].labels) <= 4
        left, right = st.columns(2, gap="medium") if is_small else (st.container(), st.container())
        with left:
            _show_confusion(study, judged, rows, may_listen)
        with right:
            table = _named(evaluation, evaluation.classes.filter(model=judged.model.name, subset=subset))
            show_table(
                table.with_columns(note=_NOTE), {"class": "Class", "n": "Labels", **_FIGURES, "note": "Note"}
            )
    show_presence(evaluation, subset)


def show_presence(evaluation: Evaluation, subset: str) -> None:
    if len(presence := evaluation.presence.filter(subset=subset)):
        overlap = TASKS[evaluation.task].classes_overlap
        st.subheader("Each sound on its own" if overlap else "Crying", anchor=False)
        headings = {"class": "Sound", "model": "Model", "n": "Clips", "n_present": "With the sound"}
        show_table(_named(evaluation, presence), headings | _FIGURES)
        st.caption(
            "Above, the model's top sound is right when it is any that the coder heard. "
            * overlap
            + "Here, each sound is checked as summaries count it, overlaps included. "
            f"Under {ENOUGH_PER_ROW} clips with a sound are too few."
        )


def show_trust(study: Study, evaluation: Evaluation) -> None:
    found = [
        trust(study, name)
        for name, one in CORRECTABLE.items()
        if one.task == evaluation.task and one.top == 1
    ]
    rows = [
        (
            one.title,
            one.word,
            *(60 * end if one.error else None for end in one.error or (0, 0, 0)),
            one.labels or None,
        )
        for one in found
    ]
    headings = {"title": "Measure", "word": "Status", "error": "Too many (+) or few (−)"}
    headings |= {"low": "95% from", "high": "to", "labels": "Random labels"}
    types = (str, str, float, float, float, int)
    st.subheader("Minutes in an hour, over the whole study", anchor=False)
    table = pl.DataFrame(rows, dict(zip(headings, types, strict=True)), orient="row")
    show_table(table, headings, **dict.fromkeys(("error", "low", "high"), "%+.1f"))
    st.caption(f"The study's models against its random labels. A measure needs {ENOUGH_LABELS} of them.")


def show_minutes(evaluation: Evaluation) -> None:
    if evaluation.minutes.is_empty():
        st.caption(
            f"The error of single hours or days needs {ENOUGH_PER_PERIOD} random or continuous labels within "
            "one of them."
        )
        return
    for column, period in zip(st.columns(2, gap="medium"), ("hour", "day"), strict=True):
        with column:
            table = _named(evaluation, evaluation.minutes.filter(period=period))
            st.subheader(f"Minutes per {period}", anchor=False)
            if table.is_empty():
                st.caption(f"No {period} has {ENOUGH_PER_PERIOD} unfiltered labels yet.")
                continue
            headings = {"class": "Class"} | ({"model": "Model"} if len(evaluation.judged) > 1 else {})
            headings |= {
                "mean_absolute_error_min": "Typically off by",
                "mean_error_min": "Too many (+) or few (−)",
            }
            show_table(
                table,
                headings | {"periods": f"{period.title()}s"},
                mean_absolute_error_min="%.1f",
                mean_error_min="%+.1f",
            )
    st.caption(
        "How far the minutes in summaries are from the coders'. The gap on the random and continuous labels "
        "is scaled to all that the session recorded in that hour or day, so with few labels it is partly "
        "chance."
    )


def show_references(evaluation: Evaluation) -> None:
    table = pl.DataFrame(
        REFERENCES[evaluation.task], schema_overrides={"weighted_f1": pl.Float64}, orient="row"
    )
    show_table(
        table,
        {"model": "Model", "tested_on": "Tested on", "weighted_f1": "Weighted F1", "macro_f1": "Macro F1"},
        **dict.fromkeys(("weighted_f1", "macro_f1"), FORMATS[evaluation.task]),
    )
    st.caption(
        "From other data: the papers' own families, recorders and coders. They say nothing about this study."
    )


def _named(evaluation: Evaluation, table: pl.DataFrame) -> pl.DataFrame:
    kind = TASKS[evaluation.task]
    return table.with_columns(
        pl.col("class").replace([*kind.labels, CRY], [*kind.class_names, SOUND_NAMES[CRY]])
    )


def _show_confusion(study: Study, judged: Judged, rows: pl.DataFrame, may_listen: bool) -> None:
    names, sessions = TASKS[judged.task].class_names, {one.id: one for one in study.sessions.all()}
    matrix = confusion(rows["truth"], rows["predicted"], len(names))
    clips: dict[tuple[int, ...], list[dict[str, str]]] = {
        cell: [] for cell in product(range(len(names)), repeat=2)
    }
    examples = (
        rows.sample(fraction=1, shuffle=True, seed=0).group_by("truth", "predicted").head(EXAMPLES_PER_CELL)
    )
    for row in examples.sort("family", "elapsed_s").iter_rows(named=True) if may_listen else ():
        session, at_s = sessions[row["session_id"]], row["elapsed_s"]
        url = clip_url(study, session, at_s, at_s + row["offset_s"] - row["onset_s"])
        clips[row["truth"], row["predicted"]].append(
            {"name": f"{row['family']}, {clock_text(session, at_s)}", "url": url}
        )
    cells = [
        [
            {"count": count, "share": count / max(sum(counts), 1), "clips": clips[row, column]}
            for column, count in enumerate(counts)
        ]
        for row, counts in enumerate(matrix.tolist())
    ]
    mount_styled(
        "confusion",
        {"classes": names, "rows": cells},
        f"confusion-{judged.model.cache_key}-{judged.model.name.replace('_', '-')}",
    )
