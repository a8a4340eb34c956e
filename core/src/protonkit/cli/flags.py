"""A typed function's parameters as flags. Values stay text, for `Signature` to check."""

import gc
import inspect
import re
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import Field
from typer.core import TyperCommand

from protonkit.cli.menu import for_people
from protonkit.cli.prompter import TerminalPrompter
from protonkit.host.signature import Parameter, Signature
from protonkit.kit.errors import suggest
from protonkit.kit.values import counted
from protonkit.plugin import Command, Context, InvalidInput, Json, Prompter

Name = Annotated[str, Field(min_length=1)]

_QUERY = "query"
"""As an argument it takes all the words given, and `-word` is one of them rather than a flag."""

_SHARED_HELP = {
    "cursor": "Go on from a page that said there is more.",
    "offset": "Go on from this character of the text.",
}
"""For the parameters that tools leave undescribed, to keep their list short."""


class _Discreet(TyperCommand):
    """Does not repeat an argument that it has no place for, which may be a secret."""

    allow_extra_args = True
    required: Collection[str] = ()
    """typer takes every argument for optional, since a flag can give it instead."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = super().collect_usage_pieces(ctx)
        for name in map(str.upper, self.required):
            pieces = [piece.replace(f"[{name}]", name) for piece in pieces]
        return pieces

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if strays := super().parse_args(ctx, args):
            ctx.fail(
                f"Got {counted(len(strays), 'argument')} too many. Quote a value that has spaces. "
                "A secret is never an argument: give it at the prompt, or on standard input."
            )
        return strays


def function_command(command: Command, context: Callable[[], Context]) -> Any:
    """Parameters that are required or positional-only are its arguments."""
    signature = Signature(resolve_name(command.function))
    parameters = signature.parameters.values()

    def run(values: Json) -> None:
        signature.call(values, {Context: context(), Prompter: TerminalPrompter()})

    arguments = [p.name for p in parameters if p.required or p.positional_only]
    return build(signature.description or command.summary, parameters, arguments, run)


def build(
    description: str,
    parameters: Iterable[Parameter],
    arguments: Collection[str],
    run: Callable[[Json], None],
) -> Any:
    """`run` gets what the user gave. An argument can be given as a flag too."""
    by_name = {parameter.name: parameter for parameter in parameters}
    required = [name for name in arguments if by_name[name].required]
    declared = [_argument(by_name[name]) for name in arguments]
    declared += [_option(p, hidden=name in arguments) for name, p in by_name.items()]

    def callback(**given: Any) -> None:
        if words := given.get(f"argument_{_QUERY}"):
            given[f"argument_{_QUERY}"] = _as_query(words, by_name)
        values = {
            re.sub("^(argument|option)_", "", key): value
            for key, value in given.items()
            if value not in (None, [], ())
        }
        for name in required:
            if name not in values:
                fix = _help(by_name[name]) or "Give it after the command."
                raise InvalidInput(f"The argument {name!r} is missing.", fix)
        gc.freeze()
        gc.enable()
        run(values)

    callback.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    callback.__annotations__ = {each.name: each.annotation for each in declared}
    settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
    # typer would describe an argument by its Python type, which here is always text.
    notes = [f"{name.upper()}: {text}" for name in arguments if (text := _help(by_name[name]))]
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        cls=_Discreet,
        help="\n\n".join([*for_people(description).splitlines(), *notes]),
        context_settings=settings if _QUERY in arguments else None,
    )(callback)
    command: Any = typer.main.get_command(app)
    command.required = required
    return command


def _as_query(words: list[str], names: Iterable[str]) -> str:
    for word in words:
        if word.startswith("--"):
            raise InvalidInput(f"There is no option {word!r}.", suggest(word, map(flag_of, names)))
    return " ".join(words)


def _argument(parameter: Parameter) -> inspect.Parameter:
    several = parameter.is_list or parameter.name == _QUERY
    info = typer.Argument(None, metavar=parameter.name.upper(), hidden=True)
    return _declare(f"argument_{parameter.name}", list[str] if several else str, info)


def _option(parameter: Parameter, hidden: bool) -> inspect.Parameter:
    flag, kind = flag_of(parameter.name), list[str] if parameter.is_list else str
    if parameter.kind is bool and parameter.default is not False:
        flag += f"/--no-{flag[2:]}"
    metavar = "N" if parameter.kind in (int, float) else parameter.name.split("_")[-1].upper()
    info = typer.Option(
        None,
        flag,
        help=f"{_help(parameter)} Required." if parameter.required else _help(parameter),
        hidden=hidden,
        metavar=None if parameter.kind is bool else metavar,
    )
    return _declare(f"option_{parameter.name}", bool if parameter.kind is bool else kind, info)


def _declare(name: str, kind: Any, info: Any) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=info, annotation=kind | None)


def flag_of(name: str) -> str:
    return f"--{name.strip('_').replace('_', '-')}"


def _help(parameter: Parameter) -> str:
    kind = next(iter(get_args(parameter.kind)), None) if parameter.is_list else parameter.kind
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    if isinstance(kind, type) and issubclass(kind, Enum):
        choices = tuple(member.value for member in kind)
    notes = [for_people(parameter.description) or _SHARED_HELP.get(parameter.name, "")]
    if choices := tuple(filter(None, choices)):
        notes.append(f"One of: {', '.join(map(str, choices))}.")
    if parameter.default and not parameter.required and parameter.kind is not bool:
        notes.append(f"Default: {parameter.default}.")
    return " ".join(notes).strip()
