"""A result for people. Every value is a `Text`, so nobody's words are read as markup."""

import re
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from protonkit.cli.menu import for_people
from protonkit.host.results import Reply
from protonkit.kit.text import one_line
from protonkit.kit.values import counted
from protonkit.plugin import Json, Tool

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):\d\d(?:[+-]\d\d:\d\d|Z)")
_NARROWEST_COLUMN = 12
_WIDEST_UNWRAPPED = 24
_WIDEST_CELL = 60


def terminal(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(tool: Tool, reply: Reply) -> None:
    console = terminal()
    data = {key: value for key, value in reply.data.items() if key != "untrusted"}
    notice = data.pop("notice", "")
    following = {name: data.pop(f"next_{name}", None) for name in ("cursor", "offset")}
    console.print(tool.view(data) if tool.view else _default(data, tool.rows, console.width))
    if notice:
        console.print(Text(for_people(str(notice)), "yellow"))
    for name, value in following.items():
        if value is not None:  # On one line, so that it can be copied.
            console.print(Text(f"There is more: add --{name}={value}", "dim"), soft_wrap=True)
    if reply.blobs:
        console.print(Text(f"{counted(len(reply.blobs), 'image or file')} not shown here.", "dim"))


def _default(data: Json, rows: str, width: int) -> RenderableType:
    """Short fields first, then the table, then long text at the full width."""
    long = {k: v for k, v in data.items() if isinstance(v, str) and ("\n" in v or len(v) > 200)}
    parts = [_fields({k: v for k, v in data.items() if k != rows and k not in long})]
    if rows in data:
        parts.append(_table(data[rows], width) if data[rows] else Text(f"No {rows}.", "dim"))
    return Group(*parts, *(Text(f"\n{text.rstrip()}") for text in long.values()))


def _table(rows: list[Any], width: int) -> RenderableType:
    """Rows too wide or too deep for columns become a block of fields each."""
    if not all(isinstance(row, dict) for row in rows):
        return _value(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = {name: [_brief(row.get(name, "")) for row in rows] for name in names}
    widest = [max(map(len, [name, *cells[name]])) for name in names]
    needed = sum(2 + (size if size <= _WIDEST_UNWRAPPED else _NARROWEST_COLUMN) for size in widest)
    if needed > width or max(widest) > 3 * _WIDEST_CELL:
        return Group(*(part for row in rows for part in (Text(), _fields(row))))
    table = Table(box=None, pad_edge=False, header_style="bold")
    for name, size in zip(names, widest, strict=True):
        numeric = all(type(row.get(name, 0)) is int for row in rows)
        justify: Any = "right" if numeric else "left"
        short = size <= _WIDEST_UNWRAPPED
        table.add_column(Text(name), justify=justify, no_wrap=short, overflow="fold")
    for line in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, line))
    return table


def _fields(data: Json) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for key, value in data.items():
        grid.add_row(Text(one_line(str(key), _WIDEST_UNWRAPPED)), _value(value))
    return grid


def _value(value: Any) -> RenderableType:
    if isinstance(value, dict):
        return _fields(value)
    if isinstance(value, list) and (len(value) == 1 or len(_brief(value)) > _WIDEST_CELL):
        parts: list[RenderableType] = []
        for item in value:
            if parts and isinstance(item, dict):
                parts.append(Text())
            parts.append(_value(item))
        return Group(*parts)
    return Text(value if isinstance(value, str) and "\n" in value else _brief(value))


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={_brief(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_brief, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if time := _TIME.fullmatch(str(value)):
        return f"{time[1]} {time[2]}"
    return " ".join(str(value).split())
