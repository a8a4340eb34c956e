"""A group of commands that lists them without building them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from typer.core import TyperGroup

from protonkit.host.plugins import services
from protonkit.kit.errors import suggest
from protonkit.kit.paths import Paths
from protonkit.plugin import Context


@dataclass(frozen=True)
class Item:
    summary: str
    build: Callable[[Any], Any]
    """Makes the command, from typer's context."""


class Menu(TyperGroup):
    def items(self, ctx: Any, wanted: str | None) -> dict[str, Item]:
        """All of them, or at least the one that is `wanted`."""
        raise NotImplementedError

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if item := self.items(ctx, cmd_name).get(cmd_name):
            return item.build(ctx)
        # The word is not repeated: it may be a secret, pasted in the wrong place.
        return ctx.fail(f"No such command. {suggest(cmd_name, self.items(ctx, None))}")

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        if rows := [(name, item.summary) for name, item in self.items(ctx, None).items()]:
            with formatter.section("Commands"):
                formatter.write_dl(rows)


def for_people(text: str) -> str:
    """With the tools that it names spelt as commands."""

    def command(name: re.Match[str]) -> str:
        service, tool = name.groups()
        return f"`{service} {tool.replace('_', '-')}`" if service in services() else name[0]

    return re.sub(r"`([a-z]+)_(\w+)`", command, text)


def context_of(ctx: Any, service: str | None = None) -> Context:
    """The user's setup or, after `--demo`, an invented one that lasts as long as the command."""
    root = ctx.find_root()
    if root.obj is None and root.params.get("demo"):
        from protonkit.host.demo import demo_home

        root.obj = root.with_resource(demo_home(service)).context
    context: Context = root.obj or Context(Paths.locate())
    return context
