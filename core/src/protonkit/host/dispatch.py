"""The one way to a tool, from MCP and from the command line alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from protonkit.host.call import RunningCall
from protonkit.host.failures import explain, explained
from protonkit.host.plugins import CORE, gather
from protonkit.host.results import Reply, finish
from protonkit.host.signature import Signature
from protonkit.host.status import frozen_index, status
from protonkit.kit.errors import suggest
from protonkit.plugin import (
    Call,
    ConfigError,
    Context,
    Effect,
    NotFound,
    ProtonkitError,
    Refused,
    Tool,
    hookspecs,
)


@dataclass(frozen=True)
class Entry:
    service: str
    tool: Tool

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.tool.function)


class Dispatcher:
    def __init__(self, context: Context, only: str | None = None) -> None:
        self.context = context
        gathered = gather(hookspecs.tools, context, only)
        self.problems = gathered.problems
        own = Tool("status", partial(status, self), Effect.READ, untrusted=False)
        self.entries = {own.name: Entry(CORE, own)}
        for service, tools in gathered.values.items():
            for tool in tools:
                self._add(Entry(service, tool))

    @cached_property
    def grants(self) -> frozenset[Effect]:
        """With a config that cannot be read, `status` must still be there to say so."""
        try:
            return self.context.grants
        except ConfigError as error:
            self.problems[CORE] = error
            return frozenset({Effect.READ})

    @cached_property
    def offered(self) -> list[Entry]:
        """What is set up and granted, and has a schema."""
        offered = []
        for entry in self.entries.values():
            try:
                if entry.tool.ready and entry.tool.effect in self.grants and entry.signature.schema:
                    offered.append(entry)
            except Exception as error:
                self.problems[entry.service] = explain(error)
        return offered

    def call(self, name: str, arguments: Mapping[str, Any], call: Call | None = None) -> Reply:
        """Raises only `ProtonkitError`."""
        with explained():
            entry = self._admit(name)
            supplied = {Call: call or RunningCall(self.context), Context: self.context}
            result = entry.signature.call(arguments, supplied)
            return finish(entry.tool, result, frozen_index(self.context))

    def _add(self, entry: Entry) -> None:
        if (first := self.entries.setdefault(entry.tool.name, entry)) is not entry:
            self.problems[entry.service] = ConfigError(
                f"Both {first.service} and {entry.service} have a tool named {entry.tool.name!r}.",
                fix=f"Only {first.service}'s is offered. Upgrade or uninstall one of them.",
            )

    def _admit(self, name: str) -> Entry:
        if not (entry := self.entries.get(name)):
            raise self._unknown(name)
        if not entry.tool.ready:
            raise Refused(
                f"{name} is not set up.",
                fix=f"The user can run `protonkit setup {entry.service}` in a terminal.",
            )
        if (effect := entry.tool.effect) not in self.grants:
            fix = f"The user can run `protonkit allow {effect}` in a terminal."
            if self.context.scope.read_only:
                fix = "This server was started with --read-only."
            raise Refused(f"{name} needs the {effect} grant.", fix=fix)
        return entry

    def _unknown(self, name: str) -> ProtonkitError:
        for service, problem in self.problems.items():
            if name.startswith(f"{service}_"):
                return ProtonkitError(problem.message, problem.fix)
        names = [entry.tool.name for entry in self.offered]
        # A service's names all start alike, and `mail_send` is no slip for `mail_undo`.
        return NotFound(f"There is no tool named {name!r}.", fix=suggest(name, names, 0.85))
