"""Which sounds a family hears, when, and how they make up its chaos."""

import polars as pl
import streamlit as st

from core.analysis.family.days import family_days, recorded_hours
from core.analysis.summaries.measures import measure
from core.data.vocabulary import SOUND_NAMES
from core.wording import count_text, listed, minutes_text, share_text
from dashboard.charts.sounds import level_makeup, sound_heatmaps
from dashboard.components.chart import show_chart
from dashboard.context import current_study
from dashboard.family.links import day_link
from dashboard.navigation import follow
from dashboard.widgets import browsing
from dashboard.widgets.text import plain

study = current_study()
browsing.show_heading(
    study, "What is heard in this home?", [f"{sound}_share" for sound in SOUND_NAMES if sound != "quiet"]
)
row = browsing.controls()
family = browsing.chosen_family(study, row)
with row:
    scope = browsing.choose_scope(study)
selection = browsing.select(study, study.sessions.all(family), scope)
browsing.stop_unless_counted(study, selection)

total = selection.by_family().row(0, named=True)
most = sorted((sound for sound in SOUND_NAMES if sound != "quiet"), key=lambda sound: -total[f"{sound}_min"])[
    :3
]
heard = [
    f"**{SOUND_NAMES[sound]}** ({share_text(total[f'{sound}_share'])})"
    for sound in most
    if total[f"{sound}_min"]
]
st.markdown(
    f"In {minutes_text(total['counted_min'])} on {count_text(total['days'], 'day')}, it was quiet for "
    f"{share_text(total['quiet_share'])} of the time. Most heard: {listed(heard) or 'nothing'}."
)

dated = selection.counted.drop_nulls("date")
hours = measure(dated, ["date", "hour"]).filter(pl.col("counted_min") >= 1)
if len(hours):
    st.subheader("Each sound, by day and hour", anchor=False)
    days = measure(dated, ["date"]).filter(pl.col("counted_min") > 0)
    figure = sound_heatmaps(hours, days, recorded_hours(hours))
    alt = "A heatmap of days and hours for each sound"
    if (clicked := show_chart(figure, key="heatmaps", alt=alt, clickable=True)) is not None:
        day = next(day for day in family_days(selection) if day.date == hours["date"][clicked])
        follow(day_link(study, day, hours["hour"][clicked] * 60 + 30))
    st.caption(
        "The stronger the colour, the more of the recorded hour had that sound. An empty space was not "
        "recorded. Beside each day are its minutes. Child voice includes crying. Click an hour to open it on "
        "Day."
    )

st.subheader("Which sounds make up each level of chaos", anchor=False)
show_chart(
    level_makeup(total), key="makeup", alt="The share of each level of chaos in which each sound was heard"
)
st.caption(f"Sounds overlap, so a level's shares need not add up. This page counts {plain(selection.scope)}.")
browsing.show_left_out(selection)
browsing.offer_download(study, scope, ["hourly", "daily", "families"], family=family.name)
