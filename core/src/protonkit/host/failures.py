"""Any exception as words that are safe to show."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from protonkit.kit.errors import ProtonkitError, Unavailable
from protonkit.kit.text import clean

MAX_ERROR_CHARS = 2_000


class Bug(ProtonkitError):
    """An exception that nobody foresaw."""


def explain(error: BaseException) -> ProtonkitError:
    """Only the type and place of a foreign exception are kept: its text may quote mail."""
    if isinstance(error, ProtonkitError):
        return error
    import traceback

    if os.environ.get("PROTONKIT_DEBUG"):
        traceback.print_exception(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    place = f"{frames[-1][0].f_globals.get('__name__')}:{frames[-1][1]}" if frames else "protonkit"
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return Unavailable(
            f"The system refused: {os.strerror(error.errno)}.",
            fix="Check that the disk has room and our folders are writable: `protonkit doctor`.",
        )
    missing = f" for {error.name}" if isinstance(error, ImportError) and error.name else ""
    return Bug(
        f"Unexpected {type(error).__name__}{missing} at {place}.",
        fix="This is a bug; please report it. PROTONKIT_DEBUG=1 prints the traceback.",
    )


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except ProtonkitError:
        raise
    except Exception as error:
        raise explain(error) from error


def printable(text: str) -> str:
    """`clean` keeps a carriage return, which on a terminal writes over the start of the line."""
    return clean(text).replace("\r\n", "\n").replace("\r", " ").replace("\f", " ")


def wording(error: ProtonkitError) -> str:
    """An error repeats the value at fault, which may be of any length. The fix always shows."""
    parts = (printable(part) for part in (error.message, error.fix) if part)
    return " ".join(p if len(p) <= MAX_ERROR_CHARS else f"{p[:MAX_ERROR_CHARS]}…" for p in parts)


def log(subject: str, error: ProtonkitError) -> None:
    with suppress(OSError):  # A full disk must not stop what is being reported on.
        complain(f"protonkit: {printable(subject)}: {wording(error)}")


def complain(text: str) -> None:
    """On a terminal, lines break between words, and never inside a `command`."""
    if sys.stderr.isatty():
        import shutil
        import textwrap

        width = shutil.get_terminal_size().columns
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        glued = re.sub("`[^`]*`", lambda command: command[0].replace(" ", "\0"), text)
        text = "\n".join(map(wrapper.fill, glued.split("\n"))).replace("\0", " ")
    print(text, file=sys.stderr, flush=True)
