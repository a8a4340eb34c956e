"""The tree of commands. Each is imported and built only when it is the one asked for."""

import os
import sys
from contextlib import suppress
from functools import partial
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from protonkit.cli.menu import Item, Menu, context_of, for_people
from protonkit.host.failures import complain, explain, wording
from protonkit.host.plugins import gather, services, summary_of
from protonkit.plugin import Command, hookspecs

_OWN = {
    "demo": "Take a tour on invented data: no account needed.",
    "setup": "Connect a service, or all of them.",
    "connect": "Register the server with an assistant's host.",
    "doctor": "Check the setup, with a fix for each finding.",
    "sync": "Bring every index up to date.",
    "serve": "Run the MCP server.",
    "allow": "Let tools save, draft, organize or delete.",
    "deny": "Take a grant back.",
    "approve": "Review a plan and approve it.",
    "logout": "Remove a service's secrets and index, or everything.",
}


class _Root(Menu):
    def items(self, ctx: Any, wanted: str | None) -> dict[str, Item]:
        items = {
            name: _function_item(Command(name, summary, f"protonkit.cli.{name}:{name}"))
            for name, summary in _OWN.items()
        }
        items["status"] = Item("Show accounts, grants and index coverage.", _status)
        if wanted in items:
            return items
        groups: dict[str, list[Command]] = {service: [] for service in services()}
        for command in gather(hookspecs.commands, only=wanted if wanted in groups else None).all():
            if " " in command.name:
                groups.setdefault(command.name.split()[0], []).append(command)
            else:
                items.setdefault(command.name, _function_item(command))
        for name, commands in groups.items():
            if wanted in groups and name != wanted:
                continue
            summary = summary_of(name) if name in services() else _purpose(commands)
            items.setdefault(name, Item(summary, partial(_group, name, summary, commands)))
        return items

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        # `setup` is a command, and so is `setup SERVICE`, which has that service's flags too.
        if args[0] == "setup" and args[1:] and not args[1].startswith("-"):
            from protonkit.cli.setup import service_command

            return f"setup {args[1]}", service_command(context_of(ctx), args[1]), args[2:]
        return super().resolve_command(ctx, args)


class _Group(Menu):
    extra: list[Command]

    def items(self, ctx: Any, wanted: str | None) -> dict[str, Item]:
        items = {command.name.split()[1]: _function_item(command) for command in self.extra}
        if self.name in services() and wanted not in items:
            from protonkit.cli.tools import tool_items

            return tool_items(context_of(ctx, self.name), self.name, wanted) | items
        return items


def _group(name: str, summary: str, commands: list[Command], ctx: Any) -> TyperGroup:
    group = _Group(name=name, help=summary, no_args_is_help=True, rich_markup_mode=None)
    group.extra = commands
    return group


def _purpose(commands: list[Command]) -> str:
    words = ", ".join(command.name.split()[1] for command in commands)
    return commands[0].group_summary or f"{words.capitalize()}."


def _function_item(command: Command) -> Item:
    def build(ctx: Any) -> Any:
        from protonkit.cli.flags import function_command

        return function_command(command, partial(context_of, ctx))

    return Item(command.summary, build)


def _status(ctx: Any) -> Any:
    from protonkit.cli.tools import status_command

    return status_command(context_of(ctx))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"protonkit {version('protonkit-core')}")
        raise typer.Exit


# Help is plain because typer's rich help takes longer to import than all the rest.
app = typer.Typer(
    cls=_Root,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)


@app.callback()
def _options(
    demo: Annotated[bool, typer.Option("--demo", help="Run the command on invented data.")] = False,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Your own data for an AI assistant, and for you at a terminal. It cannot send or share."""


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        try:
            # On Windows, typer would expand `lease*` in a query to the names of files.
            typer.main.get_command(app).main(prog_name="protonkit", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if not isinstance(error, BrokenPipeError):
            with suppress(OSError):
                complain(f"Error: {for_people(wording(explain(error)))}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
        sys.exit(1)
