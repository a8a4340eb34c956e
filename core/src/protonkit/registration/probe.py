"""Starting the server as a host would, to catch what works only in a terminal."""

import asyncio
import json
import os
from collections.abc import Iterator
from pathlib import Path

from protonkit.host.checks import Outcome
from protonkit.host.dispatch import Dispatcher
from protonkit.kit import storekey
from protonkit.kit.values import counted
from protonkit.plugin import Context, Finding, Json, ProtonkitError
from protonkit.registration import launch
from protonkit.registration.entry import DEMO_NAME, NAME, Entry
from protonkit.registration.hosts import known_hosts
from protonkit.registration.reach import trouble_with

START_SECONDS = 30
SECTION = "hosts"


def examine_hosts(context: Context) -> Iterator[Outcome]:
    """Only their files are read: no host is run."""
    installed = [host for host in known_hosts().values() if host.is_installed()]
    connected = False
    for host in installed:
        try:
            for name, title in ((NAME, host.title), (DEMO_NAME, f"{host.title} demo")):
                if (entry := Entry(host, name)).existed:
                    connected = True
                    yield Outcome(SECTION, title, try_entry(context, entry))
        except ProtonkitError as error:
            yield Outcome(SECTION, host.title, Finding.warning(error.message, error.fix))
    if installed and not connected:
        fix = f"Run `protonkit connect {'|'.join(host.name for host in installed)}`."
        yield Outcome(SECTION, "Connection", Finding.warning("No host is connected.", fix))


def try_entry(context: Context, entry: Entry) -> Finding:
    if not entry.command:
        return Finding.ok("Connects to an address, which was not tried.")
    try:
        tools, status = asyncio.run(_start(entry))
    except OSError as error:
        reason = error.strerror or "it timed out"
        return Finding.failed(f"{entry.command[0]} does not start: {reason}.", _again(entry))
    except Exception:
        fix = f"Run the command in {entry.host.file} to see why."
        return Finding.failed(f"{entry.command[0]} ended or hung without an answer.", fix)
    real = entry.name != DEMO_NAME
    # First, as the server would say of a key that it cannot reach that it is lost.
    if real and (trouble := _secret_trouble(context, entry, tools, status)):
        fix = (
            "A secret's value is never registered: keep it in the keyring, or in a file named "
            f"by its variable plus _FILE. {_again(entry)}"
        )
        return _fails(entry, trouble, fix)
    if problems := status.get("problems"):
        return _fails(entry, " ".join(problems), f"If it works in this terminal: {_again(entry)}")
    if real and (missing := _missing_services(context, entry, tools)):
        fix = f"It may read another config: compare its `env` in {entry.host.file} with yours."
        return _fails(entry, f"It lacks {', '.join(missing)}.", fix)
    if real and launch.has_passing_bus(entry.environment):
        fix = f"Set `secrets_dir`, or after each login: {_again(entry)}"
        return Finding.warning("The keyring's address lasts only for this login.", fix)
    return Finding.ok(f"The server starts and offers {counted(len(tools), 'tool')}.")


def _secret_trouble(context: Context, entry: Entry, tools: set[str], status: Json) -> str:
    # A wrapper of the owner's may bring secrets of its own.
    if tools == {"status"} or entry.command[0] != launch.program()[0]:
        return ""
    return trouble_with([storekey.NAME, *status.get("secrets", ())], context, _environment(entry))


def _fails(entry: Entry, problem: str, fix: str) -> Finding:
    return Finding.failed(f"Started as {entry.host.title} would: {problem}", fix)


def _again(entry: Entry) -> str:
    flag = " --demo" if entry.name == DEMO_NAME else ""
    return f"Run `protonkit connect {entry.host.name}{flag}` again."


def _missing_services(context: Context, entry: Entry, tools: set[str]) -> list[str]:
    if "--account" in entry.command or "--folder" in entry.command:
        return []  # These may hide a whole service on purpose.
    offered = Dispatcher(context).offered
    there = {each.service for each in offered if each.tool.name in tools}
    return sorted({each.service for each in offered} - there)


def _environment(entry: Entry) -> dict[str, str]:
    from mcp.client.stdio import get_default_environment

    more = {"shell": dict(os.environ), "path": {}, "little": {"PATH": os.defpath}}
    return get_default_environment() | more[entry.host.inherits] | entry.environment


async def _start(entry: Entry) -> tuple[set[str], Json]:
    """The names of the tools, and the answer of `status`."""
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(
        command=entry.command[0],
        args=entry.command[1:],
        env=_environment(entry),
        cwd=Path.home().anchor,
    )
    with Path(os.devnull).open("w") as quiet:
        async with (
            stdio_client(server, quiet) as streams,
            ClientSession(*streams) as session,
            asyncio.timeout(START_SECONDS),
        ):
            await session.initialize()
            listed, reply = await session.list_tools(), await session.call_tool("status")
    text = "".join(block.text for block in reply.content if block.type == "text")
    status = {"problems": [text]} if reply.is_error else json.loads(text)
    return {tool.name for tool in listed.tools}, status
