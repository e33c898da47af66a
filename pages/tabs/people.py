import streamlit as st

from core.library.access.permissions import Role
from dashboard.context import current_study
from dashboard.widgets.people import add_person, change_person, manage_accounts

study = current_study()
st.title("Who can see this study?", anchor=False)

members = {member.user.name: member for member in study.members.all()}
if not members:
    st.write(
        "Only you, through the private link. To work as a team, create your own account first. "
        "The link then stops working, and everyone signs in with a name and a password."
    )
    with st.container(width=480):
        add_person(study)
    st.stop()

family_names = {family.id: family.name for family in study.families.all()}
st.dataframe(
    [
        {
            "Person": name,
            "Role": member.role.capitalize() + (", runs the library" if member.user.runs_library else ""),
            "Listening": "May listen" if member.may_listen else "No",
            "Families": "All"
            if member.role is not Role.CLINICIAN
            else ", ".join(sorted(family_names[one] for one in member.assigned_family_ids))
            or "None assigned yet",
        }
        for name, member in members.items()
    ]
)

tabs = ["Add a person", "Change access"]
adding, changing, *accounts = st.tabs([*tabs, "Accounts"] if study.user.runs_library else tabs)
with adding, st.container(width=560):
    add_person(study)
with changing, st.container(width=560):
    change_person(study)
for tab in accounts:
    with tab, st.container(width=560):
        manage_accounts(study)
