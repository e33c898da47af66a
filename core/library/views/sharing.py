"""A study under pseudonyms, with only the families that consent and the attributes that were chosen.

Its times, files and flags are still the real ones: an export decides which columns may leave.
"""

import base64
import hmac
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa
from msgspec.structs import replace as with_fields

from core.data.attributes import AGE_MONTHS, VISIT, words_of
from core.data.records import Freeze, Part, Session
from core.data.sharing import Disclosure, consents, is_consent, why_revealing
from core.errors import HubbubError
from core.library.access.gate import Gate
from core.library.access.permissions import Permission
from core.library.catalog import schema
from core.library.catalog.database import Database, ReadOnlyDatabase
from core.library.catalog.snapshot import Snapshot
from core.library.roster.attributes import all_stored
from core.library.views.view import ViewGate, ViewStore
from core.models.card import Model, ModelSet
from core.models.registry import NAMED_SETS
from core.wording import some_of

STUDY_NAME = "shared"
_PUBLIC_MODELS = {name for names in NAMED_SETS.values() for name in names.values()}


def shared_gate(gate: Gate, attributes: Sequence[str], consent: str | None) -> Gate:
    """Consent is always taken as it is now, even for a freeze."""
    gate.require(Permission.EXPORT)
    if gate.store.disclosure:
        raise HubbubError("This study is under pseudonyms already.")
    snapshot, models = gate.snapshot, ModelSet(*map(_unnamed, gate.models.models))
    asked, agreed = _consenting(gate.live, consent)
    family_ids = snapshot.families.keys() & agreed if asked else set(snapshot.families)
    if asked and not family_ids:
        raise HubbubError(f"No family has a plain yes under '{asked[0]}', so there is nothing to share.")
    kept, dropped = _chosen(snapshot, attributes, family_ids)
    dropped |= _telling_tracks(snapshot)
    disclosure = Disclosure(kept, dropped, asked, len(family_ids), len(snapshot.families) - len(family_ids))
    store = _SharedStore(gate, disclosure, family_ids, models)
    return _SharedGate(store, gate.id, STUDY_NAME, gate.grant, source=gate, unnamed=models)


def pseudonyms(gate: Gate) -> dict[str, str]:
    """By each family's id in the study."""
    gate.require(Permission.ADMINISTER)
    gate.log("listed pseudonyms", "of all families")
    key = _key(gate)
    return {one.name: _pseudonym(key, "F", one.id) for one in gate.snapshot.families.values()}


class _SharedStore(ViewStore):
    def __init__(self, gate: Gate, disclosure: Disclosure, family_ids: set[int], models: ModelSet) -> None:
        super().__init__(gate.store)
        self._source, self.disclosure, self._family_ids, self._models = (
            gate.store,
            disclosure,
            family_ids,
            models,
        )
        self._key, self._file = _key(gate), ReadOnlyDatabase(self.folders.catalog)
        self._kept, self._dropped = set(disclosure.attributes), disclosure.dropped

    @property
    def freeze(self) -> Freeze | None:
        return self._source.freeze

    @property
    def database(self) -> Database:  # type: ignore[override]
        return self._source.database if self.freeze else self._file

    def snapshot(self, study_id: int) -> Snapshot:
        real = self._source.snapshot(study_id)
        return self.cache.get("snapshot", real.revision, lambda: self._masked(real))

    def _masked(self, real: Snapshot) -> Snapshot:
        """In the order of the pseudonyms, since that of the ids would give them away."""
        families = {
            one.id: replace(
                one, name=_pseudonym(self._key, "F", one.id), attributes=self._only(one.attributes)
            )
            for one in real.families.values()
            if one.id in self._family_ids
        }
        sessions = [
            replace(
                one,
                family=families[one.family.id],
                name=_pseudonym(self._key, "S", one.id),
                parts=tuple(map(self._without_dropped_tracks, one.parts)),
                attributes=self._only(one.attributes),
                visit=None if VISIT in self._dropped else one.visit,
                visit_attributes=self._only(one.visit_attributes),
                notes="",
                decision_reason="",
                decided_by="",
            )
            for one in real.sessions.values()
            if one.family.id in families
        ]
        return replace(
            real,
            settings=replace(real.settings, model_names=self._models.names, next_model_names=None),
            families={one.id: one for one in sorted(families.values(), key=lambda one: one.name)},
            sessions={one.id: one for one in sorted(sessions, key=lambda one: one.family.name)},
            courses={},
            stored={},
        )

    def _without_dropped_tracks(self, part: Part) -> Part:
        links = tuple(link for link in part.recording.links if link.track.name not in self._dropped)
        return replace(part, recording=replace(part.recording, links=links))

    def _only(self, attributes: dict[str, str]) -> dict[str, str]:
        return {name: text for name, text in attributes.items() if name in self._kept}


@dataclass(kw_only=True)
class _SharedGate(ViewGate):
    unnamed: ModelSet

    @property
    def models(self) -> ModelSet:
        return self.unnamed

    def log(self, action: str, subject: str) -> None:
        """With both names, so that a collaborator can be told what to delete once a family is gone."""
        now = self.live.snapshot.families
        real = {one.name: now[one.id].name for one in self.snapshot.families.values() if one.id in now}
        both = re.sub(r"\bF-\w+", lambda found: f"{real.get(found[0], '')} as {found[0]}", subject)
        super().log(f"{action} to share", both)


def _consenting(gate: Gate, consent: str | None) -> tuple[tuple[str, ...], set[int]]:
    """The attributes that hold consent, whether private or not, and the families that gave it."""
    with gate.store.database.read() as connection:
        stored = list(all_stored(connection, schema.families.c.study_id == gate.id))
    names = sorted({name for _, _, attributes in stored for name in attributes})
    asked = tuple(filter(is_consent, names) if consent is None else _spelled(consent, names))
    answers: dict[int, list[str]] = defaultdict(list)
    for family_id, _, attributes in stored:
        answers[family_id] += [attributes[name] for name in asked if name in attributes]
    return asked, {family_id for family_id, given in answers.items() if consents(given)}


def _chosen(
    snapshot: Snapshot, typed: Iterable[str], family_ids: set[int]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """Those that may go, and why the others may not. The visit is checked as if it had been chosen."""
    values: dict[str, list[tuple[str, str]]] = {VISIT: [], AGE_MONTHS: []}
    owners = [(family, family.attributes) for family in snapshot.families.values()]
    owners += [(one.family, own) for one in snapshot.sessions.values() for own in _attributes_of(one)]
    for family, attributes in owners:
        for name, text in attributes.items():
            values.setdefault(name, []).extend([(family.name, text)] if family.id in family_ids else [])
    ids = [family.name for family in snapshot.families.values()]
    names = dict.fromkeys(name for one in typed for name in _spelled(one, sorted(values)))
    dropped = {name: why for name in (*names, VISIT) if (why := why_revealing(name, values[name], ids))}
    return tuple(name for name in names if name not in dropped), dropped


def _telling_tracks(snapshot: Snapshot) -> dict[str, str]:
    """A track's name and states become the names of measures. Returns why they may not, by the name."""
    words = defaultdict(set)
    for session in snapshot.sessions.values():
        for track in session.tracks:
            own = " ".join([track.name, track.unit, *track.states])
            words[track.name].add((session.family.name, own))
    ids = [family.name for family in snapshot.families.values()]
    found = {name: why_revealing("track", own, ids) for name, own in words.items()}
    return {name: f"{why} in its name or states" for name, why in found.items() if why}


def _attributes_of(session: Session) -> tuple[dict[str, str], ...]:
    return session.attributes, session.visit_attributes, {VISIT: session.visit} if session.visit else {}


def _spelled(typed: str, names: list[str]) -> list[str]:
    if found := [typed] if typed in names else [name for name in names if words_of(name) == words_of(typed)]:
        return found
    raise HubbubError(
        f"There is no attribute '{typed}' to use here. There are: {some_of(names, 20) or 'none'}."
    )


def _unnamed(model: Model) -> Model:
    """A lab may have named its own after the study, a family or a date."""
    if model.name in _PUBLIC_MODELS:
        return model
    weights = {f"file {number}": checksum for number, checksum in enumerate(model.card.weights.values(), 1)}
    words = {"name": f"own-{model.card.task}", "title": "a model of the study's own", "weights": weights}
    return Model(with_fields(model.card, **words), model.folder)


def _key(gate: Gate) -> str:
    return gate.store.database.scalar(
        sa.select(schema.studies.c.sharing_key).where(schema.studies.c.id == gate.id)
    )


def _pseudonym(key: str, kind: str, row_id: int) -> str:
    """From the row, so that it outlasts a change of the family's id."""
    digest = hmac.digest(key.encode(), f"{kind}{row_id}".encode(), "sha256")
    return f"{kind}-{base64.b32encode(digest[:5]).decode()}"
