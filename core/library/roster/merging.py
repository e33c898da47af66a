"""Works out what a roster or a questionnaire would change. It adds and corrects, and never erases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from core.data.attributes import BIRTH_DATE, ENROLLED, LEFT_STUDY, Privacy, is_arm, meaning_of, words_of
from core.data.visits import Timetable, visit_key
from core.errors import HubbubError
from core.formats.cells import heading_key
from core.library.roster.reading import Entry, Roster
from core.wording import count_text, some_of

MOST_COLUMNS = 500  # each is repeated on every row of an export
OF_FAMILY = ""  # in place of a visit's name

Stored = dict[str, dict[str, str]]  # a family's attributes, by visit or OF_FAMILY

_LASTING = re.compile(
    r"(?:(?:child|infant|baby) )?(?:sex|gender|race|ethnicity)\b.*|site|cohort|.*access group"
)
_BEFORE_VISITS = re.compile(r"\b(?:enroll?(?:ment)?|screening|consent|demographics?|intake|recruitment)\b")


@dataclass(frozen=True)
class MergeOptions:
    timezone: str = ""  # of new families whose rows give none
    enrols: bool = True  # otherwise unknown families are passed over
    visit: str = ""  # of rows that name none
    visit_names: Mapping[str, str] = field(default_factory=dict)  # the study's, by the table's
    columns: tuple[str, ...] = ()  # names or patterns, such as "chaos_*"; none means all
    of_family: tuple[str, ...] = ()  # columns that hold at every visit, though asked at one


class Change(NamedTuple):
    family: str
    visit: str
    name: str
    old: str | None
    new: str | None  # None: it moves from the family to a visit


class Column(NamedTuple):
    heading: str
    name: str
    of_family: bool
    private: bool


@dataclass
class Merge:
    source: str
    columns: list[Column] = field(default_factory=list)
    new_families: dict[str, str] = field(default_factory=dict)  # with each one's time zone, if it is known
    changes: list[Change] = field(default_factory=list)
    unchanged: int = 0
    unknown_visits: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def without_timezone(self) -> list[str]:
        return [name for name, timezone in self.new_families.items() if not timezone]

    @property
    def corrections(self) -> list[Change]:
        return [change for change in self.changes if change.old is not None and change.new is not None]

    @property
    def is_empty(self) -> bool:
        return not (self.new_families or self.changes)

    @property
    def summary(self) -> str:
        added = sum(change.old is None for change in self.changes)
        return (
            f"{count_text(len(self.new_families), 'new family', 'new families')}, "
            f"{count_text(added, 'new value')}, "
            f"{len(self.corrections):,} changed, {self.unchanged:,} unchanged"
        )


def plan_merge(
    roster: Roster,
    options: MergeOptions,
    stored: Mapping[str, Stored],
    timezones: Mapping[str, str],
    timetable: Timetable,
    privacy: Privacy,
) -> Merge:
    merge = Merge(roster.name, notes=list(roster.notes))
    entries = _with_family_names(roster.entries, list(stored), options.enrols, merge)
    _settle_timezones(entries, timezones, options.timezone, merge)
    earlier_visits = sorted({visit for one in stored.values() for visit in one if visit})
    entries = _with_visit_names(entries, options, timetable, earlier_visits, merge)
    known_names = {heading_key(name): name for one in stored.values() for own in one.values() for name in own}
    lasting = _chosen(roster, options.of_family) if options.of_family else []
    for heading in _chosen(roster, options.columns):
        filled = [entry for entry in entries if heading in entry.values]
        name = known_names.get(heading_key(heading), heading)
        is_private = any(privacy.hides(name, entry.values[heading]) for entry in filled)
        of_family = heading in lasting or _is_lasting(heading, filled, is_private, timetable)
        if of_family and not is_private:  # as in a list of recordings
            short = re.sub(r"(?i)^family[ _](?=.)", "", heading)
            name = known_names.get(heading_key(heading)) or known_names.get(heading_key(short), short)
        if name in (column.name for column in merge.columns):
            name = heading
        merge.columns.append(Column(heading, name, of_family, is_private))
        _compare(merge.columns[-1], filled, stored, merge)
    used = {change.visit for change in merge.changes}
    merge.unknown_visits = [visit for visit in merge.unknown_visits if visit in used]
    if merge.unknown_visits:
        merge.notes.append(
            f"The study has no visit named {some_of(merge.unknown_visits)}. Those answers are kept, "
            "but belong to no session until you say which visit is meant."
        )
    return merge


def _chosen(roster: Roster, patterns: tuple[str, ...]) -> list[str]:
    def fits(heading: str, pattern: str) -> bool:
        is_same = heading_key(heading) == heading_key(pattern) or heading == meaning_of(pattern)
        return is_same or fnmatchcase(heading.casefold(), pattern.casefold())

    headings = roster.columns
    if idle := [pattern for pattern in patterns if not any(fits(heading, pattern) for heading in headings)]:
        raise HubbubError(f"{roster.name} has no filled column '{idle[0]}'. It has {some_of(headings, 12)}.")
    chosen = [heading for heading in headings if not patterns or any(fits(heading, one) for one in patterns)]
    if len(chosen) > MOST_COLUMNS:
        raise HubbubError(
            f"{roster.name} has {len(chosen):,} filled columns, and each would be on every row of an export. "
            f"Choose at most {MOST_COLUMNS} (under Columns, or with --column)."
        )
    return chosen


def _id_key(name: str) -> str:
    """Spreadsheets turn 007 into 7, and pandas into 7.0."""
    number = re.fullmatch(r"0*(\d+)(?:\.0)?", name)
    return number[1] if number else name.casefold()


def _with_family_names(entries: list[Entry], known: list[str], enrols: bool, merge: Merge) -> list[Entry]:
    alike, names = defaultdict(list), {entry.family: entry.family for entry in entries}
    for name in known:
        alike[_id_key(name)].append(name)
    for name in sorted(names.keys() - set(known)):
        others = [one for one in alike[_id_key(name)] if one not in names]
        if len(others) > 1:
            raise HubbubError(
                f"{merge.source}: is family {name} {' or '.join(others)}? Write its id in full."
            )
        names[name] = others[0] if others else name
    # A column that lost the zeros of the known families lost those of the new ones too.
    widths = {len(name) for name in known if name.isdecimal()}
    if len(widths) == 1 and any(
        theirs.isdecimal() and len(theirs) < len(ours) for theirs, ours in names.items()
    ):
        width = widths.pop()
        names = {
            theirs: ours.zfill(width) if ours.isdecimal() and ours.zfill(width) not in names else ours
            for theirs, ours in names.items()
        }
    if taken := [f"{theirs} as {ours}" for theirs, ours in names.items() if theirs != ours]:
        merge.notes.append(
            f"Ids that lost their zeros or differ in case were read as the study's: {some_of(taken)}."
        )
    unknown = [name for name in dict.fromkeys(names.values()) if name not in known]
    if unknown and not enrols:
        merge.notes.append(f"Not in the study, and passed over: {some_of(unknown, 10)}.")
    merge.new_families = dict.fromkeys(unknown if enrols else (), "")
    renamed = (replace(entry, family=names[entry.family]) for entry in entries)
    return [entry for entry in renamed if enrols or entry.family not in unknown]


def _settle_timezones(entries: list[Entry], known: Mapping[str, str], usual: str, merge: Merge) -> None:
    listed: dict[str, str] = {}
    for entry in entries:
        if entry.timezone and listed.setdefault(entry.family, entry.timezone) != entry.timezone:
            raise HubbubError(
                f"{merge.source}, row {entry.row}: family {entry.family} has two time zones. Keep one."
            )
    merge.new_families = {name: listed.get(name, usual) for name in merge.new_families}
    if moved := [name for name, timezone in listed.items() if known.get(name, timezone) != timezone]:
        merge.notes.append(
            f"The table gives another time zone for {some_of(moved)}. That would move their recordings, "
            "so it is left as it is. Change it under Manage sessions if it is wrong."
        )


def _with_visit_names(
    entries: list[Entry], options: MergeOptions, timetable: Timetable, earlier: list[str], merge: Merge
) -> list[Entry]:
    for wanted in filter(None, (options.visit, *options.visit_names.values())):
        if timetable.visits and not timetable.named(wanted):
            raise HubbubError(f"The study has no visit '{wanted}'. It has {some_of(timetable.names, 12)}.")
    given, names = {visit_key(theirs): ours for theirs, ours in options.visit_names.items()}, dict[str, str]()
    for text in dict.fromkeys(entry.visit for entry in entries):
        meant = given.get(visit_key(text), text) or options.visit
        spelt = [one for one in (*earlier, *names.values()) if visit_key(one) == visit_key(meant)]
        names[text] = meant and (timetable.named(meant) or next(iter(spelt), meant))
        if names[text] and timetable.visits and names[text] not in timetable.names:
            merge.unknown_visits.append(text)
    return [replace(entry, visit=names[entry.visit]) for entry in entries]


def _is_lasting(heading: str, filled: list[Entry], is_private: bool, timetable: Timetable) -> bool:
    """Whether the column describes the family, although its rows name visits."""

    def precedes_visits(visit: str) -> bool:
        words = words_of(visit)
        is_early = _BEFORE_VISITS.search(words) or (timetable.visits and "baseline" in words)
        return not visit or (bool(is_early) and visit not in timetable.names)

    if heading in (BIRTH_DATE, ENROLLED, LEFT_STUDY) or all(
        map(precedes_visits, {one.visit for one in filled})
    ):
        return True
    words = words_of(heading)
    answers = Counter(family for family, _ in {(entry.family, entry.values[heading]) for entry in filled})
    seems_so = is_private or is_arm(heading) or _LASTING.fullmatch(words) or words.startswith("family ")
    return bool(seems_so) and max(answers.values()) == 1


def _compare(column: Column, filled: Iterable[Entry], stored: Mapping[str, Stored], merge: Merge) -> None:
    firsts: dict[tuple[str, str], Entry] = {}
    for entry in filled:
        visit = OF_FAMILY if column.of_family else entry.visit
        first = firsts.setdefault((entry.family, visit), entry)
        if first.values[column.heading] != entry.values[column.heading]:
            advice = "Keep one" if entry.visit else "Keep one, or add a column named visit"
            raise HubbubError(
                f"{merge.source}: rows {first.row} and {entry.row} differ in {column.heading} for family "
                f"{entry.family}{f' at {visit}' if visit else ''}. {advice}."
            )
    visits = Counter(family for family, _ in firsts)
    for (family, visit), entry in firsts.items():
        own, new = stored.get(family, {}), entry.values[column.heading]
        if (old := own.get(visit, {}).get(column.name)) == new:
            merge.unchanged += 1
            continue
        merge.changes.append(Change(family, visit, column.name, old, new))
        # An answer that was the only one so far must not go on standing in for visits that have none.
        was_familys = own.get(OF_FAMILY, {}).get(column.name) == new and (family, OF_FAMILY) not in firsts
        if was_familys and visits.pop(family, 0) > 1:
            merge.changes.append(Change(family, OF_FAMILY, column.name, new, None))
