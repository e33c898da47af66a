"""The detector's and the coders' figures, on the Review and Evaluation pages."""

import streamlit as st

from core.analysis.evaluation import references
from core.analysis.evaluation.evaluation import Evaluation
from core.analysis.evaluation.judging import ENOUGH_PER_ROW
from core.wording import count_text
from dashboard.accuracy.widgets import show_table


def show_detector(evaluation: Evaluation) -> None:
    st.subheader("Does the detector find high chaos?", anchor=False)
    figures = evaluation.detector_figures
    if figures is None or not figures.unfiltered + figures.candidates:
        st.caption("Label some random clips and some detector candidates to find out.")
        return
    cells = (
        (
            "Recall",
            figures.recall,
            "{:.0%}",
            f"of {count_text(figures.high_unfiltered, 'high clip')} among the unfiltered",
        ),
        (
            "Precision",
            figures.precision,
            "{:.0%}",
            f"of {count_text(figures.candidates, 'candidate')} were high",
        ),
        ("Gain", figures.gain, "{:.1f}×", "as much high chaos as at random"),
    )
    for column, (name, value, form, meaning) in zip(
        (one.container(gap=None) for one in st.columns(3)), cells, strict=True
    ):
        column.metric(name, "–" if value is None else form.format(value))
        column.caption(meaning)
    too_few = min(figures.high_unfiltered, figures.candidates) < ENOUGH_PER_ROW
    warning = f"Too few labels to rely on: each needs {ENOUGH_PER_ROW}. " if too_few else ""
    st.caption(warning + references.DETECTOR)


def show_coders(evaluation: Evaluation) -> None:
    st.subheader("Do the coders agree?", anchor=False)
    coders = evaluation.coders
    if coders.is_empty():
        st.caption(
            "No clip has two coders yet. When a second person reviews under their own account, "
            "a share of the labelled clips is mixed in for them."
        )
        return
    headings = {
        "coder": "Coder",
        "other_coder": "With",
        "n": "Clips",
        "agreement": "Same answer",
        "kappa": "Kappa",
    }
    show_table(coders, headings)
    too_few = (coders["n"] < ENOUGH_PER_ROW).any()
    st.caption(
        (f"Under {ENOUGH_PER_ROW} shared clips are too few to rely on. " if too_few else "")
        + f"Kappa is agreement beyond chance, and 1 is perfect. {references.CODER_KAPPA[evaluation.task]}"
    )
