"""Mail results on a terminal."""

from rich.bar import Bar
from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from protonkit.kit.values import counted
from protonkit.plugin import Json

MARKS = {"unread": "●", "starred": "★"}


def search(result: Json) -> RenderableType:
    parts: list[RenderableType] = []
    for row in result["messages"]:
        marks = "".join(mark for field, mark in MARKS.items() if field in row)
        person = f"To {', '.join(row['to'])}" if "to" in row else row.get("from", "")
        heading = _columns(Text(f"{marks} {_subject(row)}".lstrip(), "bold"), _when(row["date"]))
        details: list[RenderableType] = [_columns(Text(person, "cyan"), row["id"])]
        details.append(_line(" · ".join(_places(row) + row.get("attachments", [])), "magenta"))
        if total := row.get("receipt", {}).get("total"):
            details.append(_line(f"Receipt: {_flat(total)}", "green"))
        if "snippet" in row:
            source = f"{_source(row['matched'])}: " if "matched" in row else ""
            details.append(_line(source + row["snippet"], "dim"))
        details += [Text(row["preview"])] if "preview" in row else []
        details += [
            Text(f"“{passage['text']}” {_source(passage)}") for passage in row.get("passages", ())
        ]
        parts += [heading, Padding(Group(*details), (0, 0, 1, 2))]
    shown = f"{len(result['messages'])} of " if len(result["messages"]) < result["total"] else ""
    return Group(*parts, Text(f"{shown}{result['total']:,} found. {result.get('help', '')}"))


def thread(result: Json) -> RenderableType:
    parts: list[RenderableType] = [Text(f"{_subject(result)} ({result['total']})", "bold")]
    for row in result["messages"]:
        parts += [
            Rule(style="dim"),
            _columns(Text(row.get("from", ""), "cyan"), _when(row["date"])),
        ]
        parts.append(
            _columns(
                Text(" · ".join(_places(row) + row.get("attachments", [])), "magenta"), row["id"]
            )
        )
        parts.append(Text(f"\n{row.get('body', '')}"))
    return Group(*parts)


def stats(result: Json) -> RenderableType:
    table = Table(box=None, pad_edge=False, expand=True, header_style="bold")
    table.add_column(ratio=5, no_wrap=True)
    table.add_column("count", justify="right")
    table.add_column(ratio=2)
    for name in ("unread", "size", "last"):
        table.add_column(name, justify="right", no_wrap=True)
    most = max((group["count"] for group in result["groups"]), default=0)
    for group in result["groups"]:
        table.add_row(
            Text(str(group.get("key", ""))),
            f"{group['count']:,}",
            Bar(most, 0, group["count"], color="cyan"),
            f"{group['unread'] / group['count']:.0%}",
            decimal(group["bytes"], precision=0),
            group["last"][:10],
        )
    return Group(table, Text(f"\n{counted(result['total'], 'message')} in all."))


def plan(result: Json) -> RenderableType:
    if "plan" not in result:
        return Text(result["summary"])
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(no_wrap=True)
    for row in result["top_senders"]:
        table.add_row(f"{row['count']:,}", Text(row.get("sender", "(no sender)"), "cyan"))
    table.add_row()
    for row in result["samples"]:
        table.add_row(row["date"][:10], Text(row.get("subject", "(no subject)")))
    next_step = f"\nTo go ahead: protonkit mail apply {result['plan']}"
    return Group(Text(f"{result['summary']}\n", "bold"), table, Text(next_step))


def history(result: Json) -> RenderableType:
    parts: list[RenderableType] = []
    for row in result["operations"]:
        shown = ("operation", "date", "action", "target", "changed", "samples")
        what = " → ".join(row[key] for key in ("action", "target") if key in row)
        heading = Text.assemble((what, "bold"), f"  {row.get('changed', 0):,} changed")
        details = [Text(f"{key}: {_flat(row[key])}") for key in row if key not in shown]
        details += [_line(_subject(sample), "dim") for sample in row.get("samples", ())]
        parts.append(_columns(heading, f"{row['operation']}  {_when(row['date'])}"))
        parts.append(Padding(Group(*details), (0, 0, 1, 2)))
    return Group(*parts or [Text("Nothing has been changed.")])


def _columns(left: Text, right: str) -> Table:
    grid = Table.grid(expand=True, padding=(0, 0, 0, 2))
    grid.add_column(ratio=1, no_wrap=True)
    grid.add_column(style="dim", no_wrap=True)
    grid.add_row(left, Text(right))
    return grid


def _line(text: str, style: str) -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")


def _places(row: Json) -> list[str]:
    return [*(row[key] for key in ("account", "folder") if key in row), *row.get("labels", ())]


def _source(match: Json) -> str:
    page = f", page {match['page']}" if "page" in match else ""
    return f"{match.get('attachment', '')}{page}"


def _subject(row: Json) -> str:
    return str(row.get("subject", "(no subject)"))


def _when(date: str) -> str:
    return date[:16].replace("T", " ")


def _flat(value: object) -> str:
    return " ".join(map(str, value.values())) if isinstance(value, dict) else str(value)
