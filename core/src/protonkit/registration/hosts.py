"""The hosts that we know: where each keeps its servers, and how it starts them."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from protonkit.plugin import Json
from protonkit.registration.files import HostFile

HostName = Literal["claude-code", "claude-desktop", "codex", "cursor", "vscode", "gemini"]


@dataclass(frozen=True)
class Commands:
    """The arguments of the host's own program, from a server's name and its entry."""

    add: Callable[[str, Json], list[str]]
    remove: Callable[[str], list[str]]


@dataclass(frozen=True)
class Host:
    name: HostName
    title: str
    program: str | None
    folder: Path
    file: Path
    key: str = "mcpServers"
    comments: bool = False
    typed: bool = False
    """Whether an entry names its transport."""
    inherits: Literal["shell", "path", "little"] = "little"
    """What a server gets of the terminal's environment. An app may never have seen a terminal."""
    commands: Commands | None = None

    def open(self) -> HostFile:
        return HostFile(self.file, self.comments)

    def find_program(self) -> str | None:
        return shutil.which(self.program) if self.program else None

    def is_installed(self) -> bool:
        return self.folder.is_dir() or self.file.is_file() or bool(self.find_program())


_CLAUDE = Commands(
    lambda name, entry: ["mcp", "add-json", "--scope", "user", name, json.dumps(entry)],
    lambda name: ["mcp", "remove", "--scope", "user", name],
)
_CODEX = Commands(
    lambda name, entry: [
        *("mcp", "add", name),
        *(f"--env={variable}={value}" for variable, value in entry.get("env", {}).items()),
        *("--", entry["command"], *entry["args"]),
    ],
    lambda name: ["mcp", "remove", name],
)


def known_hosts() -> dict[str, Host]:
    hosts = (_claude_code(), _claude_desktop(), _codex(), _cursor(), _vscode(), _gemini())
    return {host.name: host for host in hosts}


def _claude_code() -> Host:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    file = _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    host = Host("claude-code", "Claude Code", "claude", folder, file)
    return replace(host, typed=True, inherits="shell", commands=_CLAUDE)


def _claude_desktop() -> Host:
    apps = _app_settings()
    # Installed from the Microsoft Store, it sees a private copy of the roaming folder.
    stored = (apps.parent / "Local" / "Packages").glob("Claude_*/LocalCache/Roaming/Claude")
    folder = next(stored, apps / "Claude")
    file = folder / "claude_desktop_config.json"
    return Host("claude-desktop", "Claude Desktop", None, folder, file)


def _codex() -> Host:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    host = Host("codex", "Codex", "codex", folder, folder / "config.toml")
    return replace(host, key="mcp_servers", inherits="path", commands=_CODEX)


def _cursor() -> Host:
    folder = Path.home() / ".cursor"
    return Host("cursor", "Cursor", "cursor", folder, folder / "mcp.json", comments=True)


def _vscode() -> Host:
    """`code --add-mcp` can only add, and promises nothing about the comments in the file."""
    folder = _app_settings() / "Code" / "User"
    host = Host("vscode", "VS Code", "code", folder, folder / "mcp.json")
    return replace(host, key="servers", comments=True, typed=True)


def _gemini() -> Host:
    """`gemini mcp add` replaces each $VARIABLE of the other servers with its value, on disk."""
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    file = folder / "settings.json"
    return Host("gemini", "Gemini CLI", "gemini", folder, file, comments=True, inherits="path")


def _app_settings() -> Path:
    if sys.platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData" / "Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)
