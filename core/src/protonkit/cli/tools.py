"""Every tool as a subcommand."""

import sys
from functools import partial
from typing import Annotated, Any

from protonkit.cli import flags
from protonkit.cli.menu import Item, for_people
from protonkit.cli.prompter import at_terminal
from protonkit.host.call import RunningCall
from protonkit.host.dispatch import Dispatcher, Entry
from protonkit.host.plugins import CORE
from protonkit.host.signature import Parameter
from protonkit.plugin import Approval, Context, Json

_JSON = Parameter(
    "json",
    Annotated[bool, "Print the result as the model gets it."],
    default=False,
    positional_only=False,
)


def tool_items(context: Context, service: str, wanted: str | None) -> dict[str, Item]:
    dispatcher = Dispatcher(context, service)
    if problem := dispatcher.problems.get(service):
        raise problem
    entries = {_name(each): each for each in dispatcher.entries.values() if each.service == service}
    return {
        name: Item(
            _first_sentence(for_people(entry.signature.description)),
            partial(_command, dispatcher, entry),
        )
        for name, entry in entries.items()
        if wanted in (name, None)
    }


def status_command(context: Context) -> Any:
    dispatcher = Dispatcher(context)
    return _command(dispatcher, dispatcher.entries["status"], None)


def command_line(entry: Entry, arguments: Json) -> list[str]:
    """The words that make the same call."""
    words = [_name(entry)] if entry.service == CORE else [entry.service, _name(entry)]
    for name, value in arguments.items():
        flag = flags.flag_of(name)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                words.append(flag if item else f"--no-{flag[2:]}")
            elif name in _arguments(entry):
                words.append(str(item))
            else:
                words += [flag, str(item)]
    return words


def _first_sentence(description: str) -> str:
    return description.partition("\n")[0].partition(". ")[0].rstrip(".") + "."


def _name(entry: Entry) -> str:
    return entry.tool.name.removeprefix(f"{entry.service}_").replace("_", "-")


def _arguments(entry: Entry) -> list[str]:
    """The first parameter needs no flag, unless it is a switch."""
    first = next(iter(entry.signature.parameters.values()), None)
    return [first.name] if first and first.kind is not bool else []


def _command(dispatcher: Dispatcher, entry: Entry, ctx: object) -> Any:
    def run(values: Json) -> None:
        as_json = values.pop(_JSON.name, False)
        call = RunningCall(dispatcher.context, _ask if at_terminal() else None, patient=True)
        reply = dispatcher.call(entry.tool.name, values, call)
        if as_json:
            sys.stdout.buffer.write(f"{reply.text}\n".encode())
        else:
            from protonkit.cli.views import show

            show(entry.tool, reply)

    parameters = [*entry.signature.parameters.values(), _JSON]
    return flags.build(entry.signature.description, parameters, _arguments(entry), run)


def _ask(approval: Approval) -> bool:
    from protonkit.cli.approve import ask

    return ask(approval)
