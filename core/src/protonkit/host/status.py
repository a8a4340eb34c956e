"""The core's own tool, and the words on what is missing that the instructions share with it."""

import os
from datetime import datetime
from typing import TYPE_CHECKING

from protonkit.host.failures import wording
from protonkit.host.plugins import CORE, gather, services
from protonkit.kit import storekey
from protonkit.plugin import Context, Effect, Json, ProtonkitError, hookspecs

if TYPE_CHECKING:
    from protonkit.host.dispatch import Dispatcher


def status(dispatcher: "Dispatcher") -> Json:
    """The user's time, services, accounts, grants and index coverage, and what is not set up."""
    context = dispatcher.context
    grants = [effect for effect in Effect if effect in dispatcher.grants]
    reports = gather(hookspecs.status, context)
    problems = reports.problems | dispatcher.problems
    if CORE not in problems and any(entry.service != CORE for entry in dispatcher.offered):
        try:
            context.store_key()
        except ProtonkitError as error:
            problems[storekey.NAME] = error
    clock = {}
    if CORE not in problems:
        now = datetime.now(context.zone).replace(microsecond=0)
        clock = {"now": now.isoformat(), "weekday": f"{now:%A}", "timezone": str(context.zone)}
    return clock | {
        "grants": grants,
        "services": {
            service: {key: value for part in parts for key, value in part.details.items()}
            for service, parts in reports.values.items()
        },
        "secrets": sorted({name for report in reports.all() for name in report.secrets}),
        "problems": list(dict.fromkeys(map(wording, problems.values()))),
        "notice": " ".join(what_is_missing(dispatcher)),
    }


def what_is_missing(dispatcher: "Dispatcher") -> list[str]:
    """Why tools are not listed, and what the user can run to get them."""
    if not services():
        return ["No plugin is installed."]
    entries = dispatcher.entries.values()
    ready = [entry for entry in entries if entry.tool.ready]
    waiting = {entry.service for entry in entries} - {entry.service for entry in ready}
    withheld = {entry.tool.effect for entry in ready} - dispatcher.grants
    notes = []
    if waiting:
        notes.append(f"Not set up; the user can run {_commands('setup', sorted(waiting))}.")
    if dispatcher.context.scope.read_only:
        notes.append("This server was started with --read-only.")
    elif effects := [effect.value for effect in Effect if effect in withheld]:
        notes.append(f"Not granted; the user can run {_commands('allow', effects)}.")
    return notes


def frozen_index(context: Context) -> str:
    """A notice for every result, if the indexes can be read but no longer kept up."""
    folder = context.paths.cache
    if os.access(folder, os.W_OK) or not folder.exists():
        return ""
    return f"The index cannot be updated, because {folder} is read-only."


def _commands(verb: str, words: list[str]) -> str:
    return ", ".join(f"`protonkit {verb} {word}`" for word in words)
