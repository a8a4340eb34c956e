"""protonkit connect"""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from protonkit.cli.flags import Name
from protonkit.host.call import save_root
from protonkit.host.demo import is_demo
from protonkit.host.dispatch import Dispatcher
from protonkit.host.failures import log
from protonkit.plugin import Context, Effect, Prompter, ProtonkitError, Refused, Scope, Unavailable
from protonkit.registration import launch
from protonkit.registration.entry import DEMO_NAME, NAME, Entry
from protonkit.registration.files import HostFile
from protonkit.registration.hosts import HostName, known_hosts
from protonkit.registration.probe import try_entry
from protonkit.registration.rules import RULES


def connect(
    host: Annotated[HostName, "Your assistant's program."],
    context: Context,
    prompter: Prompter,
    dry_run: Annotated[bool, "Show what would change, and change nothing."] = False,
    remove: Annotated[bool, "Take the server, and the allow rules, out of the host."] = False,
    demo: Annotated[bool, f"Register invented data, as the server {DEMO_NAME}."] = False,
    read_only: Annotated[bool, "Offer this host only the tools that read."] = False,
    account: Annotated[tuple[Name, ...], "Show it only this account. Repeatable."] = (),
    folder: Annotated[tuple[Name, ...], "Show it only this folder. Repeatable."] = (),
    save_dir: Annotated[Path | None, "Let it use only this folder inside the save folder."] = None,
    allow_reads: Annotated[bool | None, "Let the host call read tools without asking."] = None,
    temporary: Annotated[bool, "Register even a copy that uvx or pipx run will delete."] = False,
) -> None:
    """Register the MCP server with a host, for all your projects. No secret is written there.

    Run again, it keeps what you added to the entry, and the earlier flags unless you give others.
    """
    demo = demo or is_demo(context)
    entry = Entry(known_hosts()[host], DEMO_NAME if demo else NAME)
    if remove:
        entry.unset()
        allow_reads = False
    else:
        if launch.is_temporary() and not temporary:
            raise Refused(
                "This copy of protonkit is in the cache of uvx or pipx run, and will be deleted.",
                fix="Install it with `uv tool install` or `pipx install`, or pass --temporary.",
            )
        _fill(entry, replace(context, scope=Scope(read_only, account, folder, save_dir)), prompter)
        if allow_reads is None and host in RULES and not dry_run:
            question = f"May {entry.host.title} call the read tools without asking you each time?"
            allow_reads = prompter.confirm(question, "--allow-reads", default=False) or None
    rules = None if allow_reads is None else _rules(entry, context, prompter, allow_reads)
    _save(entry, rules, prompter, dry_run)
    if not dry_run and not remove:
        finding = try_entry(context, entry)
        if finding.level == "failed":
            raise Unavailable(f"It is registered, but fails. {finding.message}", finding.fix)
        prompter.say(f"{finding.message} {finding.fix or f'Restart {entry.host.title} to use it.'}")


def offer_hosts(context: Context, prompter: Prompter) -> bool:
    """Ask about each host found that lacks the server. Returns whether any host now has it."""
    connected = False
    for host in known_hosts().values():
        try:
            if Entry(host).existed:
                connected = True
            elif host.is_installed() and prompter.confirm(
                f"Connect {host.title}?", "", default=True
            ):
                connect(host.name, context, prompter)
                connected = True
        except ProtonkitError as error:
            log(host.title, error)
    return connected


def _fill(entry: Entry, context: Context, prompter: Prompter) -> None:
    if context.scope.save_dir:
        save_root(context)
    ours = {} if entry.name == DEMO_NAME else launch.environment(context, entry.host)
    entry.set(launch.scope_flags(context.scope), ours)
    if not entry.host.is_installed():
        prompter.say(f"{entry.host.title} was not found on this machine.")
    prompter.say(f"{entry.name}: {shlex.join(entry.command)}")
    for name in entry.environment:  # The owner's own may hold secrets.
        prompter.say(f"  {name}={ours[name]}" if name in ours else f"  {name}, as it was")


def _rules(entry: Entry, context: Context, prompter: Prompter, allowed: bool) -> HostFile | None:
    if rules := RULES.get(entry.host.name):
        tools = [each.tool for each in Dispatcher(context).entries.values()]
        return rules(entry, [tool.name for tool in tools if tool.effect is Effect.READ], allowed)
    if allowed:
        prompter.say(f"Choose the tools that need no approval in {entry.host.title} itself.")
    return None


def _save(entry: Entry, rules: HostFile | None, prompter: Prompter, dry_run: bool) -> None:
    changed = [file for file in dict.fromkeys((entry.file, rules)) if file and file.changed]
    if not changed:
        prompter.say(f"Nothing to change in {entry.file.path}.")
    for file in changed:
        if dry_run:
            prompter.say(f"Would change {file.path}.")
            continue
        file.refresh()
        if file is entry.file:
            entry.save()
        else:
            file.save()
        prompter.say(f"Changed {file.path}.")
        if file.backup.exists():
            prompter.say(f"The earlier one is beside it, as {file.backup.name}.")
