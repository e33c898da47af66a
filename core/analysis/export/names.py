"""What a family is called in the names of files and folders."""

from core.data.records import Family
from core.library.study import Study
from core.safe_names import name_for_id


def family_file_name(study: Study, family: Family) -> str:
    """The same whichever families are exported with it."""
    return name_for_id(family.name, (other.name for other in study.families.all() if other.id < family.id))
