"""What every answer says about its data: how old it is, and what is missing from it."""

import time
from collections.abc import Iterator, Sequence

from protonkit.kit.values import ago, counted
from protonkit.plugin import Json
from protonkit_calendar.model import LAST_YEAR
from protonkit_calendar.snapshot import Snapshot

STALE_SECONDS = 3600
CLOCK_SLACK_SECONDS = 60
MAX_SKIPPED_SHOWN = 5
SYNC = "`protonkit sync` reads it now."
PROTON_LAG = "Changes in Proton Calendar can take 8 hours to show in its link."


def provenance(snapshots: Sequence[Snapshot], *notices: str) -> Json:
    names: dict[str, list[str]] = {}
    for snapshot in snapshots:
        names.setdefault(age(snapshot), []).append(snapshot.calendar.name)
    ages = "; ".join(f"{', '.join(alike)}: {when}" for when, alike in names.items())
    lag = f" {PROTON_LAG}" if any(snapshot.state.proton for snapshot in snapshots) else ""
    problems = [
        f"Calendar {snapshot.calendar.name!r}: {problem} {fix}"
        for snapshot in snapshots
        for problem, fix in shortcomings(snapshot)
    ]
    skipped = [
        {"calendar": snapshot.calendar.name, "title": title, "reason": reason}
        for snapshot in snapshots
        for title, reason in snapshot.skipped[:MAX_SKIPPED_SHOWN]
    ]
    return {
        "data_age": f"{ages}.{lag}",
        "notice": " ".join(filter(None, (*notices, *problems))),
        "skipped": skipped[: 2 * MAX_SKIPPED_SHOWN],
    }


def age(snapshot: Snapshot) -> str:
    if (as_of := snapshot.state.as_of) is None:
        return "not read yet"
    how = "file saved" if snapshot.calendar.file else "fetched"
    return f"{how} {ago(as_of)}"


def shortcomings(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Problems, each with its fix."""
    state, calendar = snapshot.state, snapshot.calendar
    if state.as_of is None:
        cause = state.error or "It has not been read yet."
        yield f"Its events are missing. {cause}", state.fix or SYNC
    elif state.error:
        yield f"This is its last good copy. {state.error}", state.fix
    elif calendar.read_otherwise(state):
        yield (
            "This copy was made by another release or with other settings, such as the zone.",
            SYNC,
        )
    elif calendar.file:
        if calendar.saved() != state.as_of:
            yield "Its file has changed since this copy.", SYNC
    elif not -CLOCK_SLACK_SECONDS < time.time() - state.as_of < STALE_SECONDS:
        yield "This copy may be out of date.", SYNC
    if skipped := len(snapshot.skipped):
        yield (
            f"Skipped {counted(skipped, 'event')} that cannot be read.",
            "`skipped` in a list of events names them.",
        )
    if snapshot.unfinished:
        yield (
            "Repeating events are missing this far ahead.",
            f"Ask for an earlier window; none is followed past {LAST_YEAR}.",
        )
    if state.limited:
        yield "Its link is limited to busy times.", "For titles, set it up with a full view link."
    if state.garbled:
        yield "Some letters in it are unreadable.", "Export or save it as UTF-8."
