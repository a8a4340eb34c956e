"""Results on a terminal. Every value is a `Text`, so nobody's words are read as markup."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import groupby

from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from protonkit.kit.values import counted
from protonkit.plugin import Json

_FLAGS = ("cancelled", "declined", "tentative", "free")
_TIME_WIDTH = len("  09:00–10:00")


def agenda(result: Json) -> RenderableType:
    parts: list[RenderableType] = []
    first = date.fromisoformat(result.get("window", {}).get("start", "0001-01-01")[:10])
    for day, rows in groupby(result["events"], key=lambda row: max(_day(row["start"]), first)):
        grid = _grid(_TIME_WIDTH)
        for row in rows:
            grid.add_row(Text(f"  {_hours(row, day)}", "cyan"), Group(*_entry(row, day)))
        parts += [_heading(day), grid, Text()]
    nothing = Text(f"Nothing{_window(result)}. {result.get('help', '')}".strip())
    return Group(*(parts or [nothing]), *_footer(result))


def slots(result: Json) -> RenderableType:
    parts: list[RenderableType] = []
    for day, rows in groupby(result["slots"], key=lambda row: _day(row["start"])):
        parts.append(_heading(day))
        for row in rows:
            length = _length(row["minutes"])
            parts.append(Text.assemble((f"  {_hours(row, day)}", "cyan"), f"  {length}"))
    parts = [*(parts or [Text(f"No free time{_window(result)}.")]), Text()]
    for row in result.get("blocked_all_day", ()):
        parts.append(Text(f"Blocked: {row['title']}, {_whole_time(row)}", "yellow"))
    return Group(*parts, Text(f"Within {result['hours']}.", "dim"), *_footer(result))


def event(result: Json) -> RenderableType:
    def listed(name: str, lines: list[str]) -> str:
        more = result.get(f"more_{name}")
        return "\n".join([*lines, f"and {more} more"] if more else lines)

    overlaps = [f"{o['title']}, {_hours(o, _day(o['start']))}" for o in result.get("overlaps", ())]
    fields = {
        "When": _whole_time(result),
        "Moved from": result.get("moved_from", "")[:16].replace("T", " "),
        "Repeats": result.get("repeats"),
        "Except": listed("except", [", ".join(result.get("except", ()))]),
        "Status": ", ".join(flag for flag in _FLAGS if flag in result),
        "Overlaps": listed("overlaps", overlaps),
        "Where": result.get("location"),
        "Join": result.get("join"),
        "Organizer": _person(result.get("organizer", {})),
        "Attendees": listed("attendees", [_person(p) for p in result.get("attendees", ())]),
        **{
            name.capitalize(): "\n".join(result.get(name, ()))
            for name in ("reminders", "categories", "attachments")
        },
        "Link": result.get("url"),
        "Comment": result.get("comment"),
        "Warning": result.get("warning"),
        "Calendar": result["calendar"],
    }
    grid = _grid(None)
    for label, value in fields.items():
        if value:
            grid.add_row(Text(label, "dim"), _link(value) if label == "Join" else Text(value))
    description = Text(f"\n{result['description']}\n" if "description" in result else "")
    return Group(Text(result.get("title", ""), "bold"), grid, description, *_footer(result))


def _grid(first_width: int | None) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(min_width=first_width, no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _link(url: str) -> Text:
    """It opens whole, though the terminal wraps it over several lines."""
    return Text(url, Style(link=url))


def _heading(day: date) -> Text:
    return Text(f"{day:%A} {day.day} {day:%B %Y}", "bold")


def _entry(row: Json, day: date) -> Iterator[Text]:
    notes = [flag for flag in _FLAGS if flag in row]
    if _day(row["start"]) < day:
        notes.append(f"since {_short(_day(row['start']))}")
    if _last_day(row) > day:
        notes.append(f"until {_short(_last_day(row))}")
    yield Text.assemble(row.get("title", ""), (f"  ({', '.join(notes)})" if notes else "", "dim"))
    if "overlaps" in row:
        more = f" and {row['more_overlaps']} more" if "more_overlaps" in row else ""
        yield Text(f"overlaps {', '.join(row['overlaps'])}{more}", "red")
    if "warning" in row:
        yield Text(row["warning"], "yellow")
    if "repeats" in row:
        yield Text(row["repeats"])
    if "join" in row:
        yield _link(row["join"])
    about = (row[name] for name in ("location", "calendar", "id") if name in row)
    yield Text(" · ".join(about), "dim")


def _day(moment: str) -> date:
    return date.fromisoformat(moment[:10])


def _last_day(row: Json) -> date:
    """An event that ends at midnight does not reach the next day."""
    end = datetime.fromisoformat(row["end"])
    at_midnight = "all_day" not in row and end.time() == time()
    return end.date() - timedelta(days=1) if at_midnight else end.date()


def _short(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def _hours(row: Json, day: date) -> str:
    if "all_day" in row:
        return "all day"
    start = row["start"][11:16] if _day(row["start"]) == day else "…"
    return start if row["start"] == row["end"] else f"{start}–{row['end'][11:16]}"


def _length(minutes: int) -> str:
    amounts = {"h": minutes // 60, "min": minutes % 60}
    return " ".join(f"{amount} {unit}" for unit, amount in amounts.items() if amount)


def _whole_time(row: Json) -> str:
    first, last = _day(row["start"]), _last_day(row)
    until = f", until {_short(last)}" if last > first else ""
    return f"{_short(first)} {first.year}, {_hours(row, first)}{until}"


def _person(person: Json) -> str:
    notes = [person.get("response"), "optional" if "optional" in person else ""]
    said = ", ".join(filter(None, notes))
    words = (person.get("name"), person.get("address"), said and f"({said})")
    return " ".join(filter(None, words))


def _window(result: Json) -> str:
    window = result.get("window", {})
    sides = (("from", window.get("start")), ("before", window.get("end")))
    spelled = (
        f" {word} {at[:16].removesuffix('T00:00').replace('T', ' ')}" for word, at in sides if at
    )
    return "".join(spelled) or " found"


def _footer(result: Json) -> Iterator[Text]:
    if result.get("total"):
        yield Text(f"{counted(result['total'], 'event')} found; a series shows once.", "dim")
    for skipped in result.get("skipped", ()):
        yield Text(f"Skipped {skipped.get('title', '')}: {skipped['reason']}.", "yellow")
    yield Text(result["data_age"], "dim")
