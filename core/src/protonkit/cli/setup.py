"""protonkit setup"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer

from protonkit.cli import flags, grants
from protonkit.cli.connect import offer_hosts
from protonkit.cli.prompter import TerminalPrompter, at_terminal
from protonkit.cli.sync import sync as run_sync
from protonkit.host.demo import is_demo
from protonkit.host.dispatch import Dispatcher
from protonkit.host.failures import log
from protonkit.host.plugins import gather, require_service, services
from protonkit.host.signature import Signature
from protonkit.kit import storekey
from protonkit.kit.config import editing
from protonkit.kit.paths import expanded
from protonkit.kit.secrets import KeyringMissing, Secrets
from protonkit.plugin import Context, InvalidInput, Json, Prompter, ProtonkitError, hookspecs
from protonkit.registration.hosts import HostName

_ASK_NEXT = "Next: ask your assistant. If it cannot answer, run `protonkit doctor`."
_CONNECT_NEXT = f"Next: `protonkit connect HOST`, with one of {', '.join(get_args(HostName))}."

Allow = Annotated[
    list[Literal[grants.Grant, "none"]] | None, "What an assistant may do beyond reading."
]


def setup(
    context: Context,
    prompter: Prompter,
    secrets_dir: Annotated[Path | None, "Keep secrets as files here, not in the keyring."] = None,
    allow: Allow = None,
    sync: Annotated[bool, "Run the first sync now."] = True,
) -> None:
    """Go through every installed service, then offer to connect the hosts on this machine.

    `protonkit setup SERVICE` takes one service, and has its flags.
    Nothing is saved for a service until its login has been proved.
    """
    walk = partial(_walk, prompter=prompter)
    _set_up(walk, context, prompter, secrets_dir, allow, sync, hosts=at_terminal())


def service_command(context: Context, service: str) -> Any:
    """`protonkit setup SERVICE`: the flags above, and those of the plugin's steps."""
    require_service(service)
    own, steps = Signature(setup), _steps(context, service)
    if not steps:
        raise InvalidInput(f"{service} has nothing to set up.")

    def run(values: Json) -> None:
        prompter = TerminalPrompter()
        common = own.check({name: values[name] for name in own.parameters if name in values})
        _set_up(
            lambda ready: _connect(ready, prompter, service, values), context, prompter, **common
        )

    parameters = [p for signature in (*steps, own) for p in signature.parameters.values()]
    return flags.build("\n".join(step.description for step in steps), parameters, (), run)


def _set_up(
    connect: Callable[[Context], None],
    context: Context,
    prompter: Prompter,
    secrets_dir: Path | None = None,
    allow: Allow = None,
    sync: bool = True,
    hosts: bool = False,
) -> None:
    if secrets_dir:
        _keep_secrets_in(expanded(secrets_dir).absolute(), context)
    context = replace(context)  # A context keeps the config that it first read.
    storekey.load_key(context.paths, context.secrets, create=True)
    connect(context)
    context = replace(context)
    if allow is not None:
        grants.store(context, set(allow) - {"none"})
    elif at_terminal():
        _ask_for_grants(context, prompter)
    prompter.say(grants.describe(context))
    # Before the sync, which can be long, and which people leave with Ctrl-C.
    connected = hosts and not is_demo(context) and offer_hosts(replace(context), prompter)
    if sync:
        _first_sync(context, prompter)
    else:
        prompter.say("The index fills when a server starts, or with `protonkit sync`.")
    prompter.say(_ASK_NEXT if connected else _CONNECT_NEXT)


def _first_sync(context: Context, prompter: Prompter) -> None:
    if gather(hookspecs.jobs, context).all():
        prompter.say("Syncing. Ctrl-C is safe: a server, or `protonkit sync`, goes on from there.")
    run_sync(replace(context))


def _steps(context: Context, service: str) -> list[Signature]:
    return [
        Signature(step.run) for step in gather(hookspecs.setup_steps, context, service).insist()
    ]


def _connect(context: Context, prompter: Prompter, service: str, values: Json) -> None:
    for step in _steps(context, service):
        given = {name: values[name] for name in step.parameters if name in values}
        step.call(given, {Context: context, Prompter: prompter})


def _walk(context: Context, prompter: Prompter) -> None:
    if not at_terminal():
        prompter.say(f"With no terminal, name a service: protonkit setup {'|'.join(services())}")
        return
    for service in services():
        try:
            steps = gather(hookspecs.setup_steps, context, service).insist()
            done = all(step.done for step in steps)
            question = f"{service} is set up. Add to it?" if done else f"Set up {service}?"
            if steps and typer.confirm(f"\n{question}", default=not done):
                _connect(replace(context), prompter, service, {})
        except ProtonkitError as error:
            log(service, error)


def _ask_for_grants(context: Context, prompter: Prompter) -> None:
    """Only for what some tool needs, and not yet granted."""
    now = grants.granted(context)
    useful = {
        entry.tool.effect for entry in Dispatcher(context).entries.values() if entry.tool.ready
    }
    for name, meaning in grants.MEANINGS.items():
        question = f"May an assistant {meaning}?"
        if name in useful - now and prompter.confirm(question, "--allow", default=False):
            now.add(name)
    grants.store(context, now)


def _keep_secrets_in(folder: Path, context: Context) -> None:
    """Those already held move along, since the stores open with no other key."""
    settings = context.config.settings
    if settings.secrets_dir and folder.resolve() == settings.secrets_dir.resolve():
        return
    files, moved = Secrets(settings.password_command, folder), []
    statuses = gather(hookspecs.status, context).insist()
    for name in (storekey.NAME, "http-token", *(n for status in statuses for n in status.secrets)):
        with suppress(KeyringMissing):
            if value := context.secrets.get(name):
                files.set(name, value)
                moved.append(name)
    storekey.load_key(context.paths, files, create=True)
    with editing(context.paths.config) as config:
        config["secrets_dir"] = str(folder)
    for name in moved:
        context.secrets.delete(name)
