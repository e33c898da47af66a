"""The forms of the People page."""

import streamlit as st

from core.errors import HubbubError
from core.library.access.accounts import MIN_PASSWORD_LENGTH, account_name
from core.library.access.permissions import Grant, Role, User
from core.library.study import Study
from dashboard.context import served_library
from dashboard.widgets.feedback import done, form_key, showing_problems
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
    key = form_key("new_person")
    name = st.text_input("Name", key=f"{key}_name", autocomplete="off")
    password, takes_passwords = "", served_library().sign_ins.takes_passwords
    if not study.user.runs_library:
        st.caption("They need an account first, from whoever runs this library.")
    elif takes_passwords:
        hint = PASSWORD_HINT if first else f"{PASSWORD_HINT} Leave it empty for someone who has an account."
        password = st.text_input(
            "Password", type="password", key=f"{key}_password", help=hint, autocomplete="new-password"
        )
    else:
        st.caption("As your institution's sign-in names them. Hubbub shows that name when it refuses them.")
    if first:
        role, families = Role.ADMIN, list[str]()
        may_listen = st.checkbox("May listen to the recordings", help="Needed to hear or label clips.")
    else:
        role, may_listen, families = _access_fields(study, key, None)
    if st.button("Create my account" if first else "Add person", key=f"{key}_add", type="primary"):
        with showing_problems():
            _refuse_if_member(study, name)
            actor, accounts = study.user, served_library().accounts(study.user)
            is_by_name = actor.runs_library and not takes_passwords
            if password or first:
                created = accounts.add(name, password)
                actor = created if first else actor
            elif is_by_name and account_name(name) not in {user.name for user in accounts.all()}:
                accounts.add(name, None)
            served_library().study(study.name, actor).members.set(
                name, role, may_listen=may_listen, families=families
            )
            if first:  # the owner's link has just stopped working
                st.success("Your account is ready. From now on, everyone signs in.")
                st.html(own_link("/sign-in", "Sign in"))
                st.stop()
            done(f"Added {name}.", empties="new_person")


def _refuse_if_member(study: Study, name: str) -> None:
    for member in study.members.all():
        if member.user.name == account_name(name):
            raise HubbubError(
                f"'{member.user.name}' is already in this study, as {member.role}. "
                "Use Change access, or give the new person another name."
            )


def change_person(study: Study) -> None:
    members = {member.user.name: member for member in study.members.all()}
    if (name := _choose_person("Person", list(members))) is None:
        return
    key = f"member_{study.id}_{name}"
    role, may_listen, families = _access_fields(study, key, members[name])
    with st.container(horizontal=True):
        save = st.button("Save access", key=f"{key}_save", type="primary")
        revoke = st.button("Remove from this study", key=f"{key}_revoke")
    with showing_problems():
        if save:
            study.members.set(name, role, may_listen=may_listen, families=families)
            done(f"Saved the access of {name}.")
        if revoke:
            study.members.remove(name)
            done(f"{name} no longer has access to this study.", empties="Person")


def manage_accounts(study: Study) -> None:
    users = {user.name: user for user in served_library().accounts(study.user).all()}
    if (name := _choose_person("Account", list(users))) is None:
        return
    _change_runs_library(study.user, users[name])
    if served_library().sign_ins.takes_passwords:
        _set_password(study.user, users[name])
    if users[name].id == study.user.id:
        st.caption("Your own account can be removed only by someone else who runs the library.")
    else:
        _offer_removal(study.user, users[name])


def _choose_person(label: str, names: list[str]) -> str | None:
    """Nobody at first, and nobody once the chosen one is gone, so that no click lands on another."""
    return st.selectbox(label, names, None, key=form_key(label), placeholder="Choose someone")


def _change_runs_library(actor: User, user: User) -> None:
    """A button, since a ticked box would go on showing a change that was refused."""
    name = plain(user.name)
    now = f"{name} runs the library" if user.runs_library else f"{name} does not run the library"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"{now}.",
            width="content",
            help="Whoever does manages accounts, studies, models and server folders, and opens every study.",
        )
        label = "Take that away" if user.runs_library else "Let them run it"
        wanted = st.button(label, key=f"runs_{user.name}_{user.runs_library}")
    if wanted:
        with showing_problems():
            served_library().accounts(actor).set_runs_library(user.name, not user.runs_library)
            done(f"{user.name} {'no longer' if user.runs_library else 'now'} runs the library.")


def _set_password(actor: User, user: User) -> None:
    form = f"password_of_{user.name}"
    with st.form(form_key(form), border=False), showing_problems():
        password = st.text_input(
            "New password", type="password", help=PASSWORD_HINT, autocomplete="new-password"
        )
        if st.form_submit_button("Set password"):
            served_library().accounts(actor).set_password(user.name, password)
            done(f"{user.name} has a new password, and was signed out everywhere.", empties=form)


def _offer_removal(actor: User, user: User) -> None:
    with st.popover("Remove account", key=f"removing_{user.name}"), showing_problems():
        st.write(f"{plain(user.name)} is signed out at once. Their sessions and labels stay.")
        if st.button("Yes, remove this account", key=f"remove_{user.name}", type="primary"):
            served_library().accounts(actor).remove(user.name)
            done(f"Removed {user.name}.", empties="Account")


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
