import polars as pl
import streamlit as st

from dashboard.context import current_study, served_library

SHOWN = 20_000

study = current_study()
st.title("Who did what?", anchor=False)
st.caption(f"Listening, exports, changes and deletions, newest first: the latest {SHOWN:,} entries.")

with st.container(horizontal=True, vertical_alignment="bottom"):
    of_library = study.user.runs_library and (
        st.segmented_control(
            "Log",
            ["This study", "Accounts and sign-ins"],
            default="This study",
            key="log",
            bind="query-params",
        )
        == "Accounts and sign-ins"
    )
    entries = served_library().activity(study.user, SHOWN) if of_library else study.activity(SHOWN)
    for column, label in ("user", "Person"), ("action", "Action"):
        options = entries[column].unique().sort().to_list()
        if chosen := st.selectbox(label, options, None, key=column, bind="query-params", placeholder="Any"):
            entries = entries.filter(pl.col(column) == chosen)
    if words := st.text_input("About", key="about", bind="query-params", placeholder="A family or a session"):
        entries = entries.filter(
            pl.col("subject").str.to_lowercase().str.contains(words.lower(), literal=True)
        )

if entries.is_empty():
    st.info("Nothing like that has been logged.")
else:
    st.dataframe(
        entries,
        height=640 if len(entries) > 17 else "content",
        column_config={
            "at": st.column_config.DatetimeColumn(
                "When (UTC)", format="ddd D MMM YYYY, HH:mm:ss", timezone="UTC"
            ),
            "user": "Person",
            "action": "Action",
            "subject": st.column_config.TextColumn("About", width="large"),
        },
    )
