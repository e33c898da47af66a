"""A study's families."""

from dataclasses import dataclass, replace

from core.data.names import clean_name
from core.data.records import Family
from core.errors import AccessError, HubbubError
from core.formats.clock import zone_named
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema


@dataclass
class Families:
    _gate: Gate

    def all(self) -> list[Family]:
        grant = self._gate.grant
        families = [
            family for family in self._gate.snapshot.families.values() if grant.sees_family(family.id)
        ]
        return (
            families if grant.sees_family_attributes() else [replace(one, attributes={}) for one in families]
        )

    def find(self, name: str) -> Family | None:
        return next((family for family in self.all() if family.name == name), None)

    def get(self, name: str) -> Family:
        # One answer for "not yours" and "not there", so that asking reveals nothing.
        if (family := self.find(name)) is None:
            raise AccessError(f"There is no family '{name}' for you in this study.")
        return family

    def create(self, name: str, timezone: str, attributes: dict[str, str] | None = None) -> Family:
        self._gate.require(Permission.ADD)
        name, timezone = clean_name(name, "family"), zone_named(timezone)
        if self.find(name):
            raise HubbubError(f"There is already a family '{name}'. Choose another id.")
        family = {
            "study_id": self._gate.id,
            "name": name,
            "timezone": timezone,
            "attributes": attributes or {},
        }
        with self._gate.write("added family", name) as connection:
            connection.execute(schema.families.insert(), family)
        return self.get(name)
