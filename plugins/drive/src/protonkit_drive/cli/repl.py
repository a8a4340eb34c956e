"""The CLI's own shell, held open over pipes. That shell can delete, so `line` is its only input."""

import json
import re
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from protonkit.plugin import Refused

PROMPT = b"proton-drive> "
MAX_OUTPUT_BYTES = 512 << 20
_COMMANDS = {
    "list": "filesystem list -j --",
    "info": "filesystem info -j --",
    "download": "filesystem download -j -f skip -d skip --",
}
_STDERR_LAG_SECONDS = 0.2


def line(command: str, *arguments: str) -> bytes:
    # CR and LF end the line even inside quotes, and some line readers take U+2028 for one too.
    if command not in _COMMANDS or not all(text.isprintable() for text in arguments):
        raise Refused("This cannot be put to the Drive CLI safely.")
    quoted = (re.sub(r'["\\]', r"\\\g<0>", text) for text in arguments)
    return " ".join((_COMMANDS[command], *(f'"{text}"' for text in quoted))).encode() + b"\n"


def is_prompt(out: bytes | bytearray) -> bool:
    """Whether the shell now waits. A file's name can hold the prompt, but only in a JSON string."""
    if not out.endswith(PROMPT):
        return False
    last_line = out[out.rfind(b"\n") + 1 :]
    return re.sub(rb"\\.", b"", last_line).count(b'"') % 2 == 0


@dataclass(frozen=True)
class Reply:
    out: str
    err: str
    exit_code: int | None = None
    """Set if the CLI ended over this command."""

    def parsed(self) -> Any:
        """The JSON that it printed, or None. The shell has no other sign of success."""
        try:
            return json.loads(self.out)
        except (ValueError, RecursionError):
            return None

    def rows(self) -> Iterator[dict[str, Any]]:
        """The CLI prints an object a line, so those before a failure still parse."""
        for row in self.out.split("\n"):
            if row.startswith("{"):
                with suppress(ValueError, RecursionError):
                    yield json.loads(row.rstrip(",\r"))


class Repl:
    """Raises `TimeoutError` when the CLI is late, and is of no more use after that."""

    def __init__(self, program: Path, environment: Mapping[str, str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [program], bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=folder
        )
        self.started = time.monotonic()
        self._changed = threading.Condition()
        self._out, self._err = bytearray(), bytearray()
        self._ended = self._asked = False
        for stream, into in ((self._process.stdout, self._out), (self._process.stderr, self._err)):
            threading.Thread(target=self._collect, args=(stream, into), daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._ended

    def ask(self, command: str, *arguments: str, deadline: float) -> Reply:
        request = line(command, *arguments)
        assert self._process.stdin
        with self._changed:
            self._await_prompt(deadline)
            if self.alive:
                self._out.clear()
                with suppress(OSError):  # Its end shows on stdout.
                    self._process.stdin.write(request)
                self._await_prompt(deadline)
            out = self._out.removesuffix(PROMPT).decode(errors="replace")
            # The reason for a failure comes by another pipe, and may be a moment behind.
            if not out.endswith(("]\n", "}\n")) or '"transferredItems":0' in out[:40]:
                self._changed.wait_for(lambda: False, _STDERR_LAG_SECONDS)
            elif command == "info" and not self._asked:  # So may a wish for an update.
                self._changed.wait_for(lambda: self._err, _STDERR_LAG_SECONDS)
            self._asked = True
            err = self._err.decode(errors="replace")
            self._err.clear()
            self._out[:] = PROMPT
        return Reply(out, err, None if self.alive else self.close())

    def close(self) -> int:
        """Lets it leave by itself first, so that it gives up its locks."""
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(1)
        self._process.kill()
        return self._process.wait()

    def _await_prompt(self, deadline: float) -> None:
        left = deadline - time.monotonic()
        if not self._changed.wait_for(lambda: self._ended or is_prompt(self._out), left):
            raise TimeoutError

    def _collect(self, stream: IO[bytes], into: bytearray) -> None:
        with stream:
            while len(into) < MAX_OUTPUT_BYTES and (block := stream.read(1 << 16)):
                with self._changed:
                    into += block
                    self._changed.notify_all()
        with self._changed:
            self._ended |= into is self._out
            self._changed.notify_all()
