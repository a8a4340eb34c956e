"""One private installation: its config, its secrets and its commands."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from protonkit.host.jobs import planned, run_job
from protonkit.kit.paths import Paths
from protonkit.kit.secrets import variable
from protonkit.plugin import Context, Scope
from support.client import LocalClient, StdioClient

ZONE = "Europe/Berlin"
STORE_KEY = "5e" * 32
COMMAND = (sys.executable, "-P", "-m", "protonkit")
# Without a desktop or a session bus, nothing can open a dialog or the real keyring.
NOT_INHERITED = ("PROTONKIT_", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_", "FORCE_COLOR")
# These lead to the settings of the MCP hosts on this machine.
NOT_INHERITED += ("CLAUDE", "CODEX_", "GEMINI_", "XDG_CONFIG_", "XDG_DATA_", "XDG_CACHE_")
HOSTS = ("claude", "codex", "gemini", "cursor", "code")


@functools.cache
def without_hosts(folder):
    """A folder of the PATH or, if a host is installed there, a copy in links that lacks it."""
    if not any(shutil.which(host, path=folder) for host in HOSTS):
        return folder
    copy = tempfile.mkdtemp(prefix="protonkit-path-")
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for program in Path(folder).absolute().iterdir() if os.name == "posix" else ():
        if program.stem not in HOSTS:
            Path(copy, program.name).symlink_to(program)
    return copy


@dataclass(frozen=True)
class ClosingContext(Context):
    """Left to the collector, the stores of many tests use up a process's open files."""

    stack: ExitStack = field(kw_only=True, repr=False, compare=False)

    def cache(self, *arguments, **options):
        return self._closing(super().cache(*arguments, **options))

    def records(self, *arguments, **options):
        return self._closing(super().records(*arguments, **options))

    def _closing(self, store):
        self.stack.callback(store.close)
        return store


class Home:
    def __init__(self, root):
        self.root = Path(root)
        self.path, self.saved = self.root / "home", self.root / "saved"
        self.user = self.root / "user"
        self.log = self.root / "stderr.log"
        self.paths = Paths.under(self.path)
        self.secrets = {"store-key": STORE_KEY}
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)} | {
            "HOME": str(self.user),
            "USERPROFILE": str(self.user),
            "APPDATA": str(self.user / "AppData" / "Roaming"),
            "PATH": os.pathsep.join(map(without_hosts, os.get_exec_path())),
            "PROTONKIT_HOME": str(self.path),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
            "PROTONKIT_NO_DIALOG": "1",
            "COLUMNS": "80",
        }
        self._stack = ExitStack()
        for folder in (self.path, self.saved, self.user):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.configure({})

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        """Ends its processes and closes its stores."""
        self._stack.close()

    def configure(self, config, secrets=None):
        """Replaces the config, and adds to the secrets. A running server follows the config."""
        settings = {"timezone": ZONE, "save_dir": str(self.saved), **config}
        new = self.path / "config.new"
        new.touch(mode=0o600)
        new.write_text(tomlkit.dumps(settings), "utf-8")
        new.replace(self.paths.config)
        self.secrets |= secrets or {}
        self.env |= {variable(name): value for name, value in self.secrets.items()}

    def context(self, scope=None):
        secrets = dict(self.secrets)
        return ClosingContext(
            self.paths, scope or Scope(), given_secrets=secrets, stack=self._stack
        )

    def run(self, *arguments, stdin="", timeout=120):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command,
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )

    def start(self, *arguments, **options):
        """A command that runs until the home closes, with its output in `log`."""
        with self.log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | options
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=self.env, **streams)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def sync(self, documents=True):
        """In this process. Raises the first error."""
        context = self.context()
        jobs, problems = planned(context, documents=documents)
        for problem in problems:
            raise problem
        for job in jobs:
            run_job(context, job)

    def serve(self, *flags, answer=None, protocol="2025-11-25"):
        command = [*COMMAND, "serve", *map(str, flags)]
        return self._stack.enter_context(StdioClient(command, self.env, self.log, answer, protocol))

    def local(self, scope=None, answer=None):
        return LocalClient(self.context(scope), answer)


def eventually(probe, seconds=20):
    """The first true result of `probe()`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result
