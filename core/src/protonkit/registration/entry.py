"""Our entry among a host's servers."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from protonkit.plugin import Json, Refused, Unavailable
from protonkit.registration import launch
from protonkit.registration.hosts import Host

NAME, DEMO_NAME = "protonkit", "protonkit-demo"
HOST_COMMAND_SECONDS = 60


class Entry:
    """`set` and `unset` change it in memory, and `save` makes that real."""

    def __init__(self, host: Host, name: str = NAME) -> None:
        self.host, self.name, self.file = host, name, host.open()
        self._path = (host.key, name)
        self.existed = bool(self.values)

    @property
    def values(self) -> Json:
        return self.file.table(*self._path)

    @property
    def command(self) -> list[str]:
        """Empty for a server that is reached by its address."""
        program = self.values.get("command")
        return [str(program), *self.file.strings(*self._path, "args")] if program else []

    @property
    def environment(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.file.table(*self._path, "env").items()}

    def set(self, flags: Sequence[str], environment: Mapping[str, str]) -> None:
        """What the owner added stays. With no flags, so do the old ones: nothing widens unasked."""
        earlier = self._serve_flags() if self.existed else []
        program, *arguments = launch.program()
        if self.name == DEMO_NAME:
            arguments.append("--demo")
        arguments += ["serve", *(flags or earlier)]
        if self.host.typed:
            self.file.put((*self._path, "type"), "stdio")
        self.file.put((*self._path, "command"), program)
        self.file.put((*self._path, "args"), arguments)
        for name, value in environment.items():
            self.file.put((*self._path, "env", name), value)

    def unset(self) -> None:
        self.file.drop(self._path)

    def _host_command(self) -> list[str] | None:
        """The host's own way to make this change, unless that would drop some of the entry."""
        commands, program = self.host.commands, self.host.find_program()
        # cmd.exe would read a batch file's arguments as its own language.
        if not commands or not program or program.lower().endswith((".cmd", ".bat")):
            return None
        if not self.values:
            return [program, *commands.remove(self.name)]
        if self.existed or self.values.keys() - {"type", "command", "args", "env"}:
            return None
        return [program, *commands.add(self.name, self.values)]

    def save(self) -> None:
        if self.file.changed and (command := self._host_command()):
            self.file.back_up()
            self.host.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._run(command)
        else:
            self.file.save()

    def _run(self, command: list[str]) -> None:
        try:
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,  # It may quote the settings of other servers.
                timeout=HOST_COMMAND_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            raise Unavailable(
                f"`{self.host.program} mcp {command[2]}` failed.",
                fix=f"Run `{self.host.program} mcp list` to see what troubles it.",
            ) from None

    def _serve_flags(self) -> list[str]:
        words = self.command
        serve = words.index("serve") if "serve" in words else 0
        if not _starts_protonkit([word for word in words[:serve] if word != "--demo"]):
            raise Refused(
                f"{self.file.path} has an entry {self.name!r} that was written another way.",
                fix=f"To replace it, first run `protonkit connect {self.host.name} --remove`.",
            )
        return words[serve + 1 :]


def _starts_protonkit(words: Sequence[str]) -> bool:
    if len(words) == 1:
        return PurePath(words[0]).stem == NAME
    return words[1:] in (["-m", NAME], ["-P", "-m", NAME])
