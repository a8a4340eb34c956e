"""Putting a command to the keeper's REPL, and making sense of its failures."""

import hmac
import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cached_property
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from protonkit.kit.paths import private_folder
from protonkit.kit.worker import clean_environment, python_command
from protonkit.plugin import Context, NotFound, ProtonkitError, Unavailable
from protonkit_drive.cli.keeper import ADDRESS_FILE
from protonkit_drive.cli.repl import Reply
from protonkit_drive.source import SourceDown

# What it needs to find its login and the network. Never PROTON_DRIVE_BASE_URL, nor our secrets.
_PASSED_ON = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TMPDIR|TE?MP|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|GNUPGHOME"
    r"|PASSWORD_STORE_DIR|(HTTPS?|NO)_PROXY|(LOCAL)?APPDATA|USERPROFILE|SYSTEMROOT|COMSPEC"
    r"|PROTON_DRIVE_(CACHE_DIR|CREDENTIALS_STORE)",
    re.IGNORECASE,
)
LINGER_SECONDS = 30
"""How long the REPL waits, after a command has ended, for the next one to be typed."""
_ILLEGAL_INSTRUCTION = (132, -4)
_LATER = "Try again in a few minutes."


class _Cause(NamedTuple):
    sign: str
    error: type[ProtonkitError]
    message: str
    fix: str
    retry: bool = True
    restart: bool = False


# The first goes on to quote a name, which might look like any of the others.
_CAUSES = (
    _Cause(
        r"(?i)(node|device) not found|Invalid link type",
        NotFound,
        "It is no longer there.",
        "List its folder again.",
    ),
    _Cause(
        "You need to login first|Invalid access token",
        SourceDown,
        "The Drive CLI is signed out.",
        "Run `proton-drive auth login`.",
        restart=True,  # It loads the login when it starts.
    ),
    _Cause(
        "Failed to load session from secrets",
        SourceDown,
        "The Drive CLI cannot reach the keyring that holds its login.",
        "Unlock the keyring. On Linux, give this program DBUS_SESSION_BUS_ADDRESS.",
        restart=True,
    ),
    _Cause(
        "Too many server requests", SourceDown, "Proton is limiting requests.", _LATER, retry=False
    ),
    _Cause("Too many server errors", SourceDown, "Proton Drive is failing.", _LATER, retry=False),
    _Cause(
        "database is locked|SQLITE_BUSY",
        SourceDown,
        "Another copy of the Drive CLI has locked its cache.",
        "Let it finish or end it, then try again.",
    ),
    _Cause("Failed to load some nodes", Unavailable, "Proton could not load all of it.", _LATER),
)
_CUT_OFF = _Cause("", Unavailable, "The Drive CLI's answer was cut off.", _LATER)
_ENDED = _Cause("", SourceDown, "The Drive CLI ended unexpectedly.", "Check the network. " + _LATER)
_WRONG_BUILD = _Cause(
    "", SourceDown, "This processor cannot run the Drive CLI.", "It needs AVX2.", retry=False
)


def failure(reply: Reply) -> ProtonkitError:
    """In our own words, since the CLI's quote the user's files."""
    cause = _cause(reply)
    return cause.error(cause.message, fix=cause.fix)


def _cause(reply: Reply) -> _Cause:
    dump = (line for line in reply.out.split("\n") if not line.startswith("{"))
    said = "\n".join((reply.err, *dump))
    if known := next((cause for cause in _CAUSES if re.search(cause.sign, said)), None):
        return known
    if reply.exit_code in _ILLEGAL_INSTRUCTION:
        return _WRONG_BUILD
    return _CUT_OFF if reply.exit_code in (None, 0) else _ENDED


def state_folder(context: Context) -> Path:
    return context.paths.cache / "drive-cli"


def stop_keeper(state: Path) -> None:
    if state.is_dir():
        (state / ADDRESS_FILE).unlink(missing_ok=True)
        with suppress(TimeoutError), FileLock(state / "keeper.lock", timeout=5, mode=0o600):
            pass


class Session:
    def __init__(self, context: Context, program: Path, sha512: str) -> None:
        self._context = context
        self._state = state_folder(context)
        self._pin = [str(program), sha512]
        self._presence: Any = None
        """The last connection. The keeper sees it close, however this process ends."""

    def ask(self, *command: str, seconds: float, restart: bool = False) -> Reply:
        """The reply, good or bad, after one more try if that could help."""
        deadline = time.monotonic() + seconds
        reply = self._exchange(command, seconds, restart)
        answer, left = reply.parsed(), deadline - time.monotonic()
        # A download that could not begin still prints a summary, of zeros.
        failed = answer is None or (isinstance(answer, dict) and not any(answer.values()))
        if failed and (cause := _cause(reply)).retry and left > seconds / 2:
            return self._exchange(command, left, cause.restart)
        return reply

    @cached_property
    def _secret(self) -> bytes:
        return hmac.digest(bytes.fromhex(self._context.store_key()), b"drive keeper", "sha256")

    def _exchange(self, command: tuple[str, ...], seconds: float, restart: bool) -> Reply:
        environment = {name: v for name, v in os.environ.items() if _PASSED_ON.fullmatch(name)}
        request = {
            "command": command,
            "seconds": seconds,
            "restart": restart,
            "pin": self._pin,
            "linger": 0 if self._context.serving else LINGER_SECONDS,
            "environment": environment | {"PROTON_DRIVE_LOG_LEVEL": "ERROR"},
        }
        for _ in range(2):  # A keeper may be leaving just as we reach it.
            with suppress(OSError, EOFError, AuthenticationError):
                keeper = self._connect()
                keeper.send_bytes(json.dumps(request).encode())
                if not keeper.poll(seconds + 3):
                    break
                reply = json.loads(keeper.recv_bytes())
                self._presence = keeper
                if "error" in reply:
                    raise SourceDown(*reply["error"])
                return Reply(**reply)
        raise SourceDown(
            "The process that holds the Drive CLI does not answer.",
            fix=f"Check that {self._state} is writable, then try again.",
        )

    def _connect(self) -> Any:
        def connect() -> Any:
            address = os.fsdecode((self._state / ADDRESS_FILE).read_bytes())
            return Client(address, authkey=self._secret)

        with suppress(OSError, EOFError, AuthenticationError):
            return connect()
        with FileLock(private_folder(self._state) / "start.lock", timeout=15, mode=0o600):
            with suppress(OSError, EOFError, AuthenticationError):
                return connect()
            stop_keeper(self._state)
            self._start_keeper()
            return connect()

    def _start_keeper(self) -> None:
        """Detached, so that the next command finds the CLI already running."""
        keeper = subprocess.Popen(
            python_command("protonkit_drive.cli.keeper"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=clean_environment(),
            cwd=Path(sys.executable).anchor,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert keeper.stdin and keeper.stdout
        with keeper.stdin, keeper.stdout:
            keeper.stdin.write(json.dumps([str(self._state), self._secret.hex()]).encode() + b"\n")
            keeper.stdin.flush()
            keeper.stdout.readline()
        threading.Thread(target=keeper.wait, daemon=True).start()
