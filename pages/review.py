import streamlit as st

from core.analysis.estimates.plan import AIMED_AT, labelling_plan
from core.analysis.estimates.trust import ON_SCREEN
from core.analysis.evaluation.evaluation import evaluate
from core.analysis.review import DOUBLE_CODED_SHARE
from core.data.tasks import TASKS
from core.formats.clock import clock_text
from dashboard.accuracy.checks import show_coders, show_detector
from dashboard.accuracy.own_labels import show_own_labels
from dashboard.accuracy.rubric import ADVICE, QUESTIONS, WITH_CRYING, choices
from dashboard.accuracy.widgets import choose_task, mount_styled
from dashboard.context import current_study
from dashboard.navigation import link, offer_pages
from dashboard.widgets.provenance import show_provenance
from dashboard.widgets.selection import NO_SUCH_FAMILY, choose, choose_family, choose_session

QUEUES = {
    "Random": ("random", "Start here: random clips show how the model does on an ordinary day."),
    "Continuous stretch": ("continuous", "Clips in order. Like random ones, they count towards validation."),
    "Detector candidates": (
        "candidates",
        "Likely high chaos, which is rare. Good for training, not for validation.",
    ),
    "Least certain": ("uncertain", "Where the model hesitates. Good for training, not for validation."),
}

study = current_study()
st.title("What do you hear?", anchor=False)
if not study.sessions.all():
    st.info("There is nothing to listen to yet. Add a recording first.")
    offer_pages(study, add_recordings="Add recordings")
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    task = choose_task()
    queue, purpose = QUEUES[st.selectbox("Clips", list(QUEUES), key="clips", bind="query-params", width=180)]
    wish = {"task": task, "queue": queue, "double_coded_share": 0.0}
    if queue == "continuous":
        family = choose_family(study, width=130)
        if (session := choose_session(study, family, width=270) if family else None) is None:
            st.info("This family has no session yet.")
            st.stop()
        starts_s = {
            clock_text(session, at_s, seconds=False): at_s
            for at_s in range(0, int(session.elapsed_s) + 1, 600)[::-1]
        }
        start = st.selectbox("From", list(starts_s)[::-1], width=100)
        wish |= {"session": session.id, "from_elapsed_s": starts_s[start]}
    else:
        names = {family.name: family.name for family in study.families.all()}
        only = (
            choose("Family", "only", {"": "All families"} | names, width=190, missing=NO_SUCH_FAMILY) or None
        )
        percent = st.number_input(
            "Double-code (%)",
            0,
            100,
            round(100 * DOUBLE_CODED_SHARE),
            5,
            help="This share of other people's clips is mixed in, unmarked, to measure how well you agree.",
            key="double",
            bind="query-params",
            width=140,
        )
        wish |= {"family": only, "double_coded_share": percent / 100}
    with_crying = TASKS[task].asks_crying and st.toggle(
        "Mark crying too",
        True,
        key="crying",
        bind="query-params",
        help="It lets Hubbub check and correct crying and household high chaos.",
    )
st.caption(f"{purpose} {ADVICE[task]}")

urls = {name: link(f"api/review/{name}", study) for name in ("next", "save", "undo")}
question = f"{QUESTIONS[task]} {WITH_CRYING}" if with_crying else QUESTIONS[task]
keys = choices(task, with_crying=with_crying)
mount_styled("review", {"wish": wish, "urls": urls, "choices": keys, "question": question}, "review")

show_own_labels(study, task)

evaluation = evaluate(study, task)
clips = evaluation.windows.filter(turn=0)
labelled = clips.drop_nulls("truth")  # as Evaluation counts them
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(
        f"Your labels are saved as you go. At the last update there were **{len(labelled):,}**, of which "
        f"**{labelled['unfiltered'].sum():,}** were random or continuous. "
        f"{labelling_plan(study, AIMED_AT[task])}"
    )
    st.button("Update figures", icon=":material/refresh:", type="tertiary")
if soundless := len(clips) - len(labelled):
    st.caption(f"Clips with none of the seven sounds, which count only towards presence: {soundless:,}.")
left, right = st.columns(2, gap="large")
with left:
    show_coders(evaluation)
if TASKS[task].checks_detector:
    with right:
        show_detector(evaluation)
show_provenance(study, ON_SCREEN[task])
