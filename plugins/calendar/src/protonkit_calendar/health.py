"""What `status` and `doctor` say about the calendars."""

from protonkit.kit.values import counted
from protonkit.plugin import Context, Finding, Json, Status
from protonkit_calendar.calendars import Calendar, calendars_of
from protonkit_calendar.freshness import PROTON_LAG, age, shortcomings
from protonkit_calendar.snapshot import Snapshot

CHECK_SECONDS = 20


def report(context: Context) -> Status:
    calendars = calendars_of(context)
    secrets = [calendar.secret for calendar in calendars if not calendar.file]
    return Status({"calendars": [_summary(calendar) for calendar in calendars]}, secrets)


def _summary(calendar: Calendar) -> Json:
    with calendar.cache.read() as db:
        snapshot = Snapshot(calendar, db, calendar.context.zone)
        problems = [f"{problem} {fix}".strip() for problem, fix in shortcomings(snapshot)]
        if snapshot.state.proton:
            problems.append(PROTON_LAG)
        return {
            "name": calendar.name,
            "source": "file" if calendar.file else "link",
            "events": snapshot.count(),
            "data_age": age(snapshot),
            "notice": " ".join(problems),
        }


def check_source(calendar: Calendar) -> Finding:
    from protonkit_calendar.feed import by_uid, whole_calendar

    data, _ = calendar.fetch(CHECK_SECONDS)
    events = len(by_uid(whole_calendar(data)))
    source = "file" if calendar.file else "link"
    return Finding.ok(f"The {source} gives a whole calendar of {counted(events, 'event')}.")


def check_copy(calendar: Calendar) -> Finding:
    with calendar.cache.read() as db:
        snapshot = Snapshot(calendar, db, calendar.context.zone)
        if problems := dict(shortcomings(snapshot)):
            return Finding.warning(" ".join(problems), " ".join(filter(None, problems.values())))
        return Finding.ok(f"{counted(snapshot.count(), 'event')}, {age(snapshot)}.")
