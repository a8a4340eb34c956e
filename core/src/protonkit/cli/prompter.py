"""Questions for the person at the terminal."""

import sys
from collections.abc import Sequence
from getpass import getpass
from typing import TypeVar

import typer

from protonkit.host.failures import printable
from protonkit.kit.text import decode
from protonkit.plugin import InvalidInput

T = TypeVar("T")


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


class TerminalPrompter:
    def say(self, text: str) -> None:
        print(printable(text), flush=True)

    def ask(self, question: str, flag: str, default: str | None = None) -> str:
        if not at_terminal():
            return _unasked(question, flag, default)
        return str(typer.prompt(printable(question), default, show_default=bool(default))).strip()

    def choose(
        self, question: str, flag: str, choices: Sequence[str], default: str | None = None
    ) -> str:
        listed = f"{question} ({', '.join(choices)})"
        while True:
            answer = self.ask(listed, flag, default)
            for choice in choices:
                if choice.casefold() == answer.casefold():
                    return choice
            if answer == default:
                return answer
            self.say("That is not one of the choices.")

    def confirm(self, question: str, flag: str, default: bool | None = None) -> bool:
        if not at_terminal():
            return _unasked(question, flag, default)
        return typer.confirm(printable(question), default)

    def secret(self, question: str) -> str:
        if at_terminal():
            return getpass(f"{printable(question).rstrip(':')}: ").strip() or self.secret(question)
        if secret := decode(sys.stdin.buffer.readline()).strip():
            return secret
        raise InvalidInput(
            f"There is no terminal to ask on: {question.rstrip('.:')}.",
            fix="Give it as a line on standard input.",
        )


def _unasked(question: str, flag: str, default: T | None) -> T:
    if default is None:
        flag = flag if flag.startswith("-") else f"--{flag.replace('_', '-')}"
        raise InvalidInput(f"There is no terminal to ask on: {question}", fix=f"Pass {flag}.")
    return default
