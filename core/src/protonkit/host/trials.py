"""`doctor --full`: each read tool once, reported without a word of what it read."""

import time
from collections.abc import Iterator
from typing import Any

from protonkit.host.checks import Outcome
from protonkit.host.dispatch import Dispatcher, Entry
from protonkit.host.failures import Bug, explain
from protonkit.kit.values import counted
from protonkit.plugin import Context, Effect, Finding, Json

_SEE_WHY = "The message may be private: run the tool's own command to see it."


def try_tools(context: Context) -> Iterator[Outcome]:
    dispatcher = Dispatcher(context)
    for entry in dispatcher.offered:
        if entry.tool.effect is Effect.READ:
            try:
                finding = _try(dispatcher, entry)
            except Exception as error:
                problem = explain(error)
                what = problem.message if isinstance(problem, Bug) else type(problem).__name__
                finding = Finding.failed(what, _SEE_WHY)
            yield Outcome(entry.service, entry.tool.name, finding)


def _try(dispatcher: Dispatcher, entry: Entry) -> Finding:
    def use(name: str, /, **arguments: Any) -> Json:
        return dispatcher.call(name, arguments).data

    tool = entry.tool
    if not tool.trial and any(p.required for p in entry.signature.parameters.values()):
        return Finding.warning("Not tried: it needs arguments.", "Run its own command.")
    try:
        arguments = tool.trial(use) if tool.trial else {}
    except LookupError:
        return Finding.warning("Not tried: nothing to try it on.", "Sync, and try again.")
    started = time.perf_counter()
    reply = dispatcher.call(tool.name, arguments)
    facts = [
        f"{1000 * (time.perf_counter() - started):,.0f} ms",
        counted(len(reply.text), "character"),
    ]
    if tool.rows in reply.data:
        facts.append(counted(len(reply.data[tool.rows]), "row"))
    if "notice" in reply.data:
        facts.append("a notice")
    return Finding.ok(", ".join(facts))
