"""Hubbub's speech and TV beside those of LENA or a voice type classifier."""

import polars as pl
import streamlit as st

from core.analysis.tracks.agreement import RULE, agreement
from dashboard.context import current_study
from dashboard.navigation import offer_pages
from dashboard.widgets import browsing

HEADINGS = {"family": "Family", "track": "Track", "sound": "Sound", "covered_min": "Hours"}
SHARES = {"hubbub_share": "Hubbub hears it", "track_share": "The track hears it", "both_share": "Both do"}
INDICES = {"kappa": "Kappa", "hourly_r": "Correlation by hour"}


def show(table: pl.DataFrame) -> None:
    formats = (
        {"Hours": "%.1f"} | dict.fromkeys(SHARES.values(), "%.1f%%") | dict.fromkeys(INDICES.values(), "%.2f")
    )
    table = table.with_columns(pl.col("covered_min") / 60, pl.col(list(SHARES)) * 100)
    st.dataframe(
        table.rename(HEADINGS | SHARES | INDICES, strict=False),
        hide_index=True,
        placeholder="",
        column_config={name: st.column_config.NumberColumn(format=form) for name, form in formats.items()},
    )


study = current_study()
browsing.show_heading(study, "Do LENA and VTC hear what Hubbub hears?", ["adult_speech_share", "tv_share"])
with browsing.controls():
    scope = browsing.choose_scope(study)
selection = browsing.select(study, None, scope)
pooled = agreement(selection, by_family=False)
if pooled.is_empty():
    st.info("No time that counts here has LENA's counts or voice types yet.")
    offer_pages(study, tracks="Import .its or RTTM files")
    st.stop()

show(pooled)
st.caption(
    "Both sides are models, so this is agreement and not accuracy: it validates neither. Kappa is 0 at "
    "chance and 1 when they agree at every moment. A high correlation by hour means that they rank hours "
    f"alike, even where their amounts differ. {RULE}"
)
st.subheader("By family, the least agreement first", anchor=False)
show(agreement(selection, by_family=True).sort("kappa", nulls_last=True))
browsing.offer_download(study, scope, ["track_agreement"])
