"""protonkit doctor"""

import platform
from dataclasses import asdict
from importlib.metadata import version
from json import dumps
from typing import Annotated

import typer
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from protonkit.cli.views import terminal
from protonkit.host.checks import Outcome, examine
from protonkit.host.demo import is_demo
from protonkit.host.trials import try_tools
from protonkit.kit.text import clean
from protonkit.kit.values import counted
from protonkit.plugin import Context, Finding
from protonkit.registration.probe import examine_hosts

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
_WIDEST_NAME = 22


def doctor(
    context: Context,
    json: Annotated[bool, "Print the findings as JSON."] = False,
    full: Annotated[bool, "Also call each read tool, and print nothing private."] = False,
) -> None:
    """Check the config, the secrets, each service and each host. Exits with 1 on a failure.

    With --full, the report holds only outcomes, counts and times, and is fit for a bug report.
    """
    with terminal(stderr=True).status("Checking"):
        outcomes = list(examine(context))
        if not is_demo(context):
            outcomes += examine_hosts(context)
        if full:
            outcomes = [*map(_anonymous, outcomes), *try_tools(context)]
    healthy = all(outcome.finding.level != "failed" for outcome in outcomes)
    system = f"{version('protonkit-core')}, Python {platform.python_version()}, {platform.system()}"
    if json:
        findings = [
            {"service": service, "check": check, **asdict(finding)}
            for service, check, finding in outcomes
        ]
        print(dumps({"ok": healthy, "version": system, "findings": findings}))
    else:
        _report(outcomes, system)
    if not healthy:
        raise typer.Exit(1)


def _anonymous(outcome: Outcome) -> Outcome:
    """Without its words, or the name of an account."""
    check = outcome.check.rpartition(": ")[2]
    return Outcome(outcome.service, check, Finding(outcome.finding.level, ""))


def _report(outcomes: list[Outcome], system: str) -> None:
    console = terminal()
    width = min(_WIDEST_NAME, max(len(outcome.check) for outcome in outcomes))
    told: set[Finding] = set()
    for number, service in enumerate(dict.fromkeys(outcome.service for outcome in outcomes)):
        grid = Table.grid(padding=(0, 1))
        for size in (1, width + 1, None):
            grid.add_column(width=size, overflow="fold")
        for _, check, finding in (each for each in outcomes if each.service == service):
            mark, colour = _MARKS[finding.level]
            grid.add_row(Text(mark, colour), Text(clean(check)), Text(clean(finding.message)))
            if finding.fix:
                fix = "As above." if finding in told else clean(finding.fix)
                grid.add_row("", "", Text(f"→ {fix}", colour))
            told.add(finding)
        console.print(Text.assemble((service, "bold"), ("" if number else f" {system}", "dim")))
        console.print(Padding(grid, (0, 0, 0, 2), expand=False))
        console.print()
    levels = [outcome.finding.level for outcome in outcomes]
    if set(levels) == {"ok"}:
        console.print(Text("All is well.", "green"))
    else:
        failures = counted(levels.count("failed"), "failure")
        console.print(f"{failures}, {counted(levels.count('warning'), 'warning')}.")
