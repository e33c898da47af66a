from core.library.access.permissions import OWNER, Role
from tests.owner import library_of


def uploader_of(study):
    """The study as a new uploader sees it."""
    accounts = library_of(study).accounts(OWNER)
    accounts.add("admin", "a long enough passphrase", runs_library=True)
    user = accounts.add("ana", "a long enough passphrase")
    study.members.set("ana", Role.UPLOADER)
    return library_of(study).study(study.name, user)
