"""What Qualtrics and REDCap add to the tables that they export."""

from collections import Counter, defaultdict
from collections.abc import Container

from core.formats.cells import heading_key

# By their names and by their labels, since either row can be the header.
_ONLY_QUALTRICS = {"responseid", "recordeddate", "distributionchannel", "ipaddress", "durationinseconds"}
_QUALTRICS = {
    *_ONLY_QUALTRICS,
    *("startdate", "enddate", "status", "responsetype", "progress", "finished", "userlanguage"),
    *("recipientlastname", "recipientfirstname", "recipientemail", "locationlatitude", "locationlongitude"),
}
_INSTRUMENT = ("redcaprepeatinstrument", "repeatinstrument")
INSTANCE = ("redcaprepeatinstance", "repeatinstance")
_EVENT = ("redcapeventname", "eventname")
_REDCAP = {*_INSTRUMENT, *INSTANCE, "redcapsurveyidentifier", "surveyidentifier", "complete"}


def is_export(headings: list[str]) -> bool:
    keys = list(map(heading_key, headings))
    return _is_qualtrics(keys) or _is_redcap(keys)


def own_headings(headings: list[str]) -> list[str]:
    """Blanks those that describe the filling in of the form: when, by whom and from where."""
    keys, own = list(map(heading_key, headings)), list(headings)
    if _is_qualtrics(keys):
        for key in _QUALTRICS.intersection(keys):
            own[keys.index(key)] = ""  # a later one of the same name is a question
    if _is_redcap(keys):
        return [
            "" if key in _REDCAP or heading.endswith("_complete") else heading
            for key, heading in zip(keys, own, strict=True)
        ]
    return own


def numbered(headings: list[str]) -> list[str]:
    """Labels repeat where several forms ask the same: the second "Date" becomes "Date (2)"."""
    seen, result = Counter[str](), []
    for heading in headings:
        seen[heading] += 1
        result.append(f"{heading} ({seen[heading]})" if heading and seen[heading] > 1 else heading)
    return result


def is_further_heading(cells: list[str], headings: list[str]) -> bool:
    """Qualtrics has a row of questions under its headings, and one of ids."""
    return cells[0].startswith('{"ImportId"') or (cells[0], headings[0]) in (
        ("Start Date", "StartDate"),
        ("Response ID", "ResponseId"),
    )


def share_within_records(
    headings: list[str], rows: list[list[str]], of_event: Container[int], of_record: Container[int | None]
) -> None:
    """REDCap puts what is asked only once on a row of its own. Fills the other rows' empty cells from it."""
    keys = list(map(heading_key, headings))
    if not _is_redcap(keys):
        return
    repeats = [index for index, key in enumerate(keys) if key in (*_INSTRUMENT, *INSTANCE)]
    events = [index for index, key in enumerate(keys) if key in _EVENT]

    def filled(cells: list[str], indexes: list[int]) -> tuple[str, ...]:
        return tuple(cells[index] for index in indexes if index < len(cells) and cells[index])

    by_record: dict[str, dict[int, str]] = defaultdict(dict)
    by_event: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for cells in rows:
        for index, text in enumerate(cells if not filled(cells, repeats) else ()):
            if text and index in of_record:
                by_record[cells[0]][index] = text
            elif text and index in of_event:
                by_event[cells[0], *filled(cells, events)][index] = text
    for cells in rows:
        in_event = by_event[cells[0], *filled(cells, events)] if filled(cells, repeats) else {}
        for index, text in (by_record[cells[0]] | in_event).items():
            cells.extend([""] * (index + 1 - len(cells)))
            cells[index] = cells[index] or text


def _is_qualtrics(keys: list[str]) -> bool:
    return "responseid" in keys or ("startdate" in keys and not _ONLY_QUALTRICS.isdisjoint(keys))


def _is_redcap(keys: list[str]) -> bool:
    is_labelled = keys.count("complete") > (keys[1:2] != ["eventname"])  # "Complete?" ends each form
    return (
        keys[0] == "recordid"
        or is_labelled
        or any(key.startswith("redcap") or key in _INSTRUMENT for key in keys)
    )
