"""Adding a calendar, and forgetting them."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from protonkit.kit.config import Name, editing
from protonkit.kit.paths import expanded
from protonkit.kit.secrets import variable
from protonkit.kit.values import counted
from protonkit.plugin import Context, InvalidInput, Prompter, Refused
from protonkit_calendar.calendars import Calendar, calendars_of, named
from protonkit_calendar.feed import by_uid, download, read_file, whole_calendar
from protonkit_calendar.freshness import PROTON_LAG
from protonkit_calendar.link import PROTON_HOSTS, Link
from protonkit_calendar.settings import settings_of

WHERE = """\
In Proton Calendar on the web, open Settings, Calendars, your calendar, Share
outside Proton, and create a link with Full view. Any other https or webcal feed
works too. A free Proton plan has no links: export the calendar as a file."""
LIMITED = """\
This link has no PassphraseKey. Either it is a Limited view link, which shows
busy times and no titles, or a shell cut a Full view link short at its &."""
REVOKE = (
    "A link works until it is deleted: in Proton Calendar on the web, open Settings, Calendars, "
    "the calendar, Share outside Proton, and delete it. For another feed, reset it at its provider."
)


def set_up(
    context: Context,
    prompter: Prompter,
    name: Annotated[str | None, Field(description="What to call it. Default: personal.")] = None,
    file: Annotated[str | None, Field(description="An .ics file, in place of a link.")] = None,
    limited: Annotated[bool, Field(description="Accept a link to busy times only.")] = False,
    remove: Annotated[str | None, Field(description="Forget the calendar of this name.")] = None,
) -> None:
    """Add a calendar. Its link is read from a hidden prompt or from standard input."""
    if remove:
        prompter.say(_forget(context, [named(context, remove)]))
        return
    name = _name(context, prompter, name)
    if file is None:
        prompter.say(WHERE)
        if prompter.choose("Source", "--file", ("link", "file"), "link") == "file":
            file = prompter.ask("The .ics file", "--file")
    if file is None:
        link = _link(prompter, limited)
        document = whole_calendar(download(link, settings_of(context).download_seconds))
        context.secrets.set(f"calendar/{name}", link.url)
        table, remark = {}, PROTON_LAG if link.proton else ""
    elif "://" in file:
        raise InvalidInput(
            "That is a link, not a file.", fix="Leave out --file, and paste it at the prompt."
        )
    else:
        path = expanded(file.strip("'\" ")).absolute()
        document = whole_calendar(read_file(path))
        table, remark = {"file": str(path)}, "Export it again to the same place to update it."
    for earlier in calendars_of(context):
        if earlier.name == name:
            earlier.cache.delete()
            if table and not earlier.file:
                context.secrets.delete(earlier.secret)
                remark += f" {REVOKE}"
    with editing(context.paths.config, "calendar", "calendars") as calendars:
        calendars[name] = table
    prompter.say(
        f"Added {name!r}, with {counted(len(by_uid(document)), 'event')}.\n{remark}".strip()
    )


def _name(context: Context, prompter: Prompter, given: str | None) -> str:
    taken = settings_of(context).calendars
    # With a default, adding a second calendar from a script would replace the first.
    name = given or prompter.ask(
        "A name for this calendar", "--name", None if taken else "personal"
    )
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise InvalidInput(
            "That cannot be a calendar's name.", fix="Use up to 64 letters, digits, - and _."
        ) from None
    # Names that differ only in case would share a file and a variable.
    return next((other for other in taken if variable(other) == variable(name)), name)


def _link(prompter: Prompter, limited: bool) -> Link:
    link = Link.read(prompter.secret("The calendar's link"))
    if link.proton and link.host not in PROTON_HOSTS:
        prompter.say("Careful: this looks like a Proton link, but its server is not Proton's.")
    if link.limited and not limited:
        prompter.say(LIMITED)
        if not prompter.confirm("Use it for busy times only?", "--limited", default=False):
            raise Refused(
                "Nothing was saved.",
                fix="Paste the Full view link at the prompt, or pass --limited to use this one.",
            )
    return link


def forget(context: Context) -> str:
    said = _forget(context, calendars_of(context))
    for file in context.paths.cache.glob("calendar-*"):  # Also those of calendars since unlisted.
        file.unlink(missing_ok=True)
    with editing(context.paths.config) as config:
        config.pop("calendar", None)
    return said


def _forget(context: Context, calendars: Sequence[Calendar]) -> str:
    revoke = ""
    for calendar in calendars:
        if not calendar.file:
            context.secrets.delete(calendar.secret)
            revoke = f" {REVOKE}"
        calendar.cache.delete()
        with editing(context.paths.config, "calendar", "calendars") as tables:
            del tables[calendar.name]
    names = ", ".join(calendar.name for calendar in calendars) or "no calendar"
    return f"Forgot {names}.{revoke}"
