"""An evaluation in plain sentences, for the page and the command alike."""

import polars as pl

from core.analysis.evaluation.evaluation import POOLED, Evaluation
from core.analysis.evaluation.judging import ENOUGH_LABELS, Judged
from core.analysis.evaluation.measures import Record
from core.wording import count_text

SUBSET_NAMES = {
    "unfiltered": "Unfiltered: random and continuous",
    "all": "All labels",
    "filtered": "Filtered: picked for their content",
    "cry": "With infant crying",
    "non-cry": "Without infant crying",
}


def pooled_row(evaluation: Evaluation, judged: Judged, subset: str) -> Record | None:
    rows = evaluation.metrics.filter(model=judged.model.name, family=POOLED, subset=subset)
    return rows.row(0, named=True) if len(rows) else None


def basis(row: Record) -> str:
    """What a pooled weighted F1 rests on."""
    text = f"{count_text(row['n'], 'label')} from {count_text(row['families'], 'family', 'families')}"
    if row["weighted_f1_low"] is not None:
        text += f"; 95% interval {row['weighted_f1_low']:.2f} to {row['weighted_f1_high']:.2f}"
    return text + (f". Too few labels: {ENOUGH_LABELS} are needed" if row["too_few_labels"] else "")


def headline(evaluation: Evaluation, judged: Judged) -> str:
    if row := pooled_row(evaluation, judged, "unfiltered"):
        return f"weighted F1 {row['weighted_f1']:.3f} on unfiltered labels ({basis(row)})."
    if row := pooled_row(evaluation, judged, "all"):
        return (
            f"weighted F1 {row['weighted_f1']:.3f} on filtered labels ({basis(row)}). "
            "Only random or continuous labels estimate everyday accuracy."
        )
    return "no labels that it can be judged on."


def notes(evaluation: Evaluation) -> list[str]:
    """Which labels were left out, and what else a reader must know."""
    found = []
    for judged in evaluation.judged:
        name = judged.model.name
        if judged.trained_on:
            found.append(
                f"{name} was trained on the recordings of {judged.trained_on:,} labels, so it is not judged "
                "on those. Its card has its figures on unseen families. To check it afresh, label other "
                "recordings."
            )
        if judged.known_families:
            found.append(
                f"{name} learnt from other recordings of {judged.known_families} of these families, so it "
                "may do worse in new homes."
            )
        if judged.unscored:
            found.append(
                f"Labelled sessions that {name} has not scored, and that are left out: "
                f"{len(judged.unscored):,}."
            )
    if len({judged.rows.select(pl.col("truth").count()).item() for judged in evaluation.judged} - {0}) > 1:
        found.append(
            "These models are judged on different labels. Only the paired test compares them on the same "
            "ones."
        )
    return found
