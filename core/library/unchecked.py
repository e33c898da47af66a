"""The one way around a user's role. Import-linter lists who may use it."""

from dataclasses import replace

from core.library.access.permissions import OWNER, Grant, Permission, Role
from core.library.study import Study


def with_every_family(study: Study) -> Study:
    """For figures that pool all families and name none, which even a clinician is shown."""
    study.require(Permission.SUMMARIES)
    return Study(replace(study._gate, grant=Grant(OWNER, Role.ADMIN, may_listen=False)))
