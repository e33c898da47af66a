"""The Export page's choices of a freeze, and of what to share."""

import streamlit as st

from core.analysis.export.shared import CAUTION, disclosure_in_words
from core.analysis.provenance import freeze_in_words
from core.data.attributes import AGE_MONTHS, VISIT, attribute_title, meaning_of
from core.data.sharing import is_consent
from core.library.access.permissions import Permission
from core.library.study import Study
from core.wording import count_text
from dashboard.widgets.feedback import done, form_key, showing_problems
from dashboard.widgets.selection import in_address
from dashboard.widgets.text import plain


def choose_freeze(study: Study) -> str | None:
    """None for the study as it is now."""
    names = [freeze.name for freeze in study.freezes.all()]
    if not names and "freeze" not in st.query_params:
        return None
    return in_address(
        st.selectbox,
        "Freeze",
        "freeze",
        names[::-1],
        None,
        index=None,
        resets=("only", "attribute"),
        missing="The study has no freeze '{}'.",
        placeholder="None: as it is now",
        width=190,
    )


def show_freeze(study: Study, name: str) -> None:
    freeze = study.freezes.get(name)
    with st.container(border=True, gap="xsmall"):
        st.markdown(plain(freeze_in_words(freeze)))
        if freeze.losses:
            st.warning(plain(freeze.losses))
        details = st.expander("What has changed in the study since", on_change="rerun")
        if details.open:
            changes = study.freezes.changes(name).rename(str.capitalize)
            details.caption(f"Not in this export: {count_text(len(changes), 'change')}.")
            if len(changes):
                details.dataframe(changes, hide_index=True, placeholder="")
        if study.can(Permission.ADMINISTER):
            with st.popover("Remove this freeze…", type="tertiary"), showing_problems():
                st.markdown("Its tables can then never be exported again. The study stays as it is.")
                if st.button("Remove for good", type="primary", key=f"remove_freeze_{freeze.id}"):
                    study.freezes.remove(name)
                    st.query_params.pop("freeze")
                    done(f"Removed the freeze '{name}'.")


def offer_to_freeze(study: Study) -> None:
    with st.expander("Freeze the study, to get the same tables in a year"):
        st.caption(
            "A freeze fixes the sessions, marks, decisions, attributes, labels, models and settings as "
            "they are now. Only withdrawals and deletions change it."
        )
        with (
            st.form(form_key("freeze"), border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            name = st.text_input("Name", placeholder="paper-1", width=240, key=form_key("freeze_name"))
            is_asked = st.form_submit_button("Freeze", icon=":material/ac_unit:")
        if is_asked:
            with showing_problems():
                st.query_params["freeze"] = study.freezes.create(name).name
                done("The study is frozen, and this page now exports the freeze.", empties="freeze_name")


def choose_sharing(study: Study, now: Study) -> tuple[Study, dict[str, object]]:
    """The shared study, and what to add to the download's address. `study` may be a freeze of `now`."""
    names = {name for one in study.sessions.all() for name in one.all_attributes}
    names = {name for name in names if meaning_of(name) not in (VISIT, AGE_MONTHS)}
    every = [use.name for use in now.attributes.uses()]
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True):
            attributes = in_address(
                st.multiselect,
                "Attributes to share",
                "attribute",
                sorted(names, key=str.casefold),
                [],
                format_func=attribute_title,
                placeholder="Only age and visit",
                width=360,
            )
            consent = in_address(
                st.selectbox,
                "Only families with a yes under",
                "consent",
                every,
                None,
                index=None,
                format_func=attribute_title,
                placeholder=next(
                    (attribute_title(name) for name in every if is_consent(name)), "All families"
                ),
                width=260,
            )
        shared = study.shared(attributes, consent)
        assert shared.disclosure
        whose, *dropped = disclosure_in_words(shared.disclosure)
        st.markdown(plain(whose))
        if dropped:
            st.warning(plain(" ".join(dropped)))
        st.caption(CAUTION)
        if now.can(Permission.ADMINISTER) and st.button(
            "Show who is who", type="tertiary", icon=":material/key:"
        ):
            codes = now.pseudonyms()
            st.dataframe(
                {"Family": list(codes), "Pseudonym": list(codes.values())}, hide_index=True, width=360
            )
    return shared, {"share": "true", "attribute": attributes, "consent": [consent] if consent else []}
