"""The command and environment that start this installation from anywhere."""

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from protonkit.kit.paths import expanded
from protonkit.kit.secrets import variable
from protonkit.plugin import Context, Scope
from protonkit.registration.hosts import Host

_BUS = "DBUS_SESSION_BUS_ADDRESS"
_SECRET = variable("")
_PLACES = ("PROTONKIT_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
_SETTINGS = ("XDG_RUNTIME_DIR", "PYTHON_KEYRING_BACKEND", "PROTONKIT_NO_DIALOG", "TZ")
_FOR_PASSWORD_COMMAND = ("PASSWORD_STORE_DIR", "GNUPGHOME")
_UV_CACHE = re.compile(r"(archive|builds|environments)-v\d+")


def program() -> list[str]:
    if script := shutil.which(str(Path(sysconfig.get_path("scripts"), "protonkit"))):
        return [script]
    # Hosts start a server in the open project, whose files must not be importable.
    return [sys.executable, "-P", "-m", "protonkit"]


def is_temporary() -> bool:
    """Whether we run from the cache of `uvx` or `pipx run`, which gets cleaned."""
    prefix = Path(sys.prefix)
    by_pipx = (prefix / "pipx_metadata.json").exists() and prefix.parent.name != "venvs"
    return by_pipx or any(map(_UV_CACHE.fullmatch, prefix.parts))


def scope_flags(scope: Scope) -> list[str]:
    flags = ["--read-only"] if scope.read_only else []
    for account in scope.accounts:
        flags += ["--account", account]
    for folder in scope.folders:
        flags += ["--folder", folder]
    if scope.save_dir:
        flags += ["--save-dir", str(scope.save_dir)]
    return flags


def environment(context: Context, host: Host) -> dict[str, str]:
    """Only variables that are known to hold no secret."""
    given = {name: value for name, value in os.environ.items() if value}
    places = [*_PLACES, *filter(_names_secret_file, given)]
    if context.config.settings.password_command:
        places += _FOR_PASSWORD_COMMAND
    found = {n: str(expanded(given[n]).absolute()) for n in places if n in given}
    found |= {name: given[name] for name in _SETTINGS if name in given}
    if _BUS in given:
        found[_BUS] = re.sub(r",guid=\w+", "", given[_BUS])  # The guid is new at each login.
    if host.inherits == "little":  # For the password command, and for programs that plugins run.
        found["PATH"] = os.pathsep.join(filter(os.path.isabs, dict.fromkeys(os.get_exec_path())))
    return found


def has_passing_bus(environment: Mapping[str, str]) -> bool:
    """Without systemd, the session bus gets a random name at each login."""
    return "/dbus-" in environment.get(_BUS, "")


def _names_secret_file(name: str) -> bool:
    # The password of an account called "file" is in a variable that ends the same way.
    is_file = os.path.isfile(os.environ[name])  # noqa: PTH113 (a long link makes Path raise)
    return name.startswith(_SECRET) and name.endswith("_FILE") and is_file
