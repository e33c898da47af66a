"""The forms of the People page."""

import streamlit as st

from core.library.access.accounts import MIN_PASSWORD_LENGTH
from core.library.access.permissions import Grant, Role
from core.library.study import Study
from dashboard.context import served_library
from dashboard.widgets.feedback import done, showing_problems
from dashboard.widgets.sidebar import own_link
from dashboard.widgets.text import plain

ROLE_HINTS = {
    Role.ADMIN: "Everything in this study, including people, deleting and withdrawals.",
    Role.RESEARCHER: "Browses, adds, labels, trains and exports.",
    Role.CLINICIAN: "Reads the daily summaries of assigned families, and nothing else.",
    Role.UPLOADER: "Adds sessions, follows their progress and mends their own.",
}
PASSWORD_HINT = f"At least {MIN_PASSWORD_LENGTH} characters. They can change it once signed in."


def add_person(study: Study) -> None:
    first = not served_library().sign_ins.needs_accounts
    name = st.text_input("Name", key="new_name", autocomplete="off")
    password = ""
    if study.user.runs_library:
        hint = PASSWORD_HINT if first else f"{PASSWORD_HINT} Leave it empty for someone who has an account."
        password = st.text_input("Password", type="password", help=hint, autocomplete="new-password")
    else:
        st.caption("They need an account first, from whoever runs this library.")
    if first:
        role, families = Role.ADMIN, list[str]()
        may_listen = st.checkbox("May listen to the recordings", help="Needed to hear or label clips.")
    else:
        role, may_listen, families = _access_fields(study, "new", None)
    if st.button("Create my account" if first else "Add person", type="primary"):
        with showing_problems():
            actor = study.user
            if password or first:
                created = served_library().accounts(actor).add(name, password)
                actor = created if first else actor
            served_library().study(study.name, actor).members.set(
                name, role, may_listen=may_listen, families=families
            )
            if first:  # the owner's link has just stopped working
                st.success("Your account is ready. From now on, everyone signs in.")
                st.html(own_link("/sign-in", "Sign in"))
                st.stop()
            done(f"Added {name}.")


def change_person(study: Study, member: Grant) -> None:
    name = member.user.name
    role, may_listen, families = _access_fields(study, f"member{member.user.id}", member)
    with st.container(horizontal=True):
        save, revoke = st.button("Save access", type="primary"), st.button("Remove from this study")
    with showing_problems():
        if save:
            study.members.set(name, role, may_listen=may_listen, families=families)
            done(f"Saved the access of {name}.")
        if revoke:
            study.members.remove(name)
            done(f"{name} no longer has access to this study.")


def manage_accounts(study: Study) -> None:
    accounts = served_library().accounts(study.user)
    users = {user.name: user for user in accounts.all()}
    user = users[st.selectbox("Account", list(users))]
    with showing_problems():
        runs_library = st.checkbox(
            "Runs the library",
            user.runs_library,
            key=f"runs{user.id}-{user.runs_library}",
            help="Manages accounts, studies, models and server folders, and can open every study.",
        )
        if runs_library != user.runs_library:
            accounts.set_runs_library(user.name, runs_library)
            done(f"Saved {user.name}.")
    with st.form("password", border=False, clear_on_submit=True), showing_problems():
        password = st.text_input(
            "New password", type="password", help=PASSWORD_HINT, autocomplete="new-password"
        )
        if st.form_submit_button("Set password"):
            accounts.set_password(user.name, password)
            done(f"{user.name} has a new password, and was signed out everywhere.")
    with st.popover("Remove account"), showing_problems():
        st.write(f"{plain(user.name)} is signed out at once. Their sessions and labels stay.")
        if st.button("Yes, remove this account", type="primary"):
            accounts.remove(user.name)
            done(f"Removed {user.name}.")


def _access_fields(study: Study, key: str, now: Grant | None) -> tuple[Role, bool, list[str]]:
    roles = list(Role)
    role = st.radio(
        "Role",
        roles,
        roles.index(now.role if now else Role.RESEARCHER),
        format_func=str.capitalize,
        captions=[ROLE_HINTS[role] for role in roles],
        key=f"{key}_role",
    )
    chosen: list[str] = []
    if role is Role.CLINICIAN:
        families = study.families.all()
        assigned = [family.name for family in families if now and family.id in now.assigned_family_ids]
        chosen = st.multiselect(
            "Families", [family.name for family in families], assigned, key=f"{key}_families"
        )
    may_listen = st.checkbox(
        "May listen to the recordings",
        bool(now and now.may_listen),
        key=f"{key}_listen",
        help="Check what the consent form promises. Every clip that is played is logged.",
    )
    return role, may_listen, chosen
