"""Files on a terminal."""

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Table
from rich.text import Text

from protonkit.kit.values import counted
from protonkit.plugin import Json


def files_view(result: Json) -> RenderableType:
    files = result["files"]
    if not files:
        return Text.assemble(("No files. ", "dim"), result.get("help", ""))
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("modified", style="dim", no_wrap=True)
    table.add_column("size", justify="right", no_wrap=True)
    table.add_column("path", overflow="fold")
    for file in files:
        size = decimal(file["size"]) if "size" in file else ""
        table.add_row(file.get("modified", "")[:10], size, _described(file))
    shown = f"{len(files)} of " if len(files) < result["total"] else ""
    return Group(table, Text(f"{shown}{counted(result['total'], 'item')}", "dim"))


def _described(file: Json) -> Text:
    text = Text()
    if file["kind"] == "folder":
        text.append(f"{file['path']}/", "bold blue")
    else:
        text.append(file["path"])
    if file.get("cloud_only"):
        text.append("  cloud only", "cyan")
    elif file["kind"] not in ("file", "folder"):
        text.append(f"  {file['kind']}", "cyan")
    if "snippet" in file:
        page = f"p. {file['page']}: " if "page" in file else ""
        text.append(f"\n{page}{file['snippet']}", "dim")
    return text
