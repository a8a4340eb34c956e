"""config.toml: the core's keys, and a table for each plugin. It holds no secret."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from protonkit.kit.errors import ConfigError, InvalidInput, suggest
from protonkit.kit.paths import expanded, write_private
from protonkit.kit.text import decode


def _absolute(path: Path) -> Path:
    with suppress(InvalidInput):
        if (full := expanded(path)).is_absolute():
            return full
    raise ValueError("give a full path, or one that starts with ~/")


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("give a time zone such as 'Europe/Berlin'") from None


UserPath = Annotated[Path, AfterValidator(_absolute)]
# With the length in it, the pattern would take 14 ms to compile at every start.
_NAME_PATTERN = r"^\w[\w-]*$"
Name = Annotated[str, StringConstraints(pattern=_NAME_PATTERN, max_length=64)]
"""Becomes part of file names and environment variables."""

_PLAINER = {
    "Value error, ": "",
    "valid tuple": "list",
    "valid dictionary": "table",
    f"String should match pattern '{_NAME_PATTERN}'": "a name takes only letters, digits, _ and -",
}


class Table(BaseModel):
    """Base of every table of settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Settings(Table):
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    allow: tuple[Literal["read", "save", "draft", "organize", "delete"], ...] = ()
    save_dir: UserPath | None = None
    password_command: tuple[str, ...] = ()
    secrets_dir: UserPath | None = None
    ocr_languages: tuple[str, ...] = ()


T = TypeVar("T", bound=Table)


@dataclass(frozen=True)
class Config:
    file: Path
    settings: Settings
    tables: Mapping[str, Any]

    @classmethod
    def load(cls, file: Path) -> "Config":
        try:
            values = tomllib.loads(_text(file))
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(
                f"{file} is not valid TOML: {error}.",
                fix="Correct that line. Text takes straight quotes; a Windows path, single ones.",
            ) from None
        tables = {key: value for key, value in values.items() if isinstance(value, dict)}
        own = {key: value for key, value in values.items() if key not in tables}
        return cls(file, _validated(Settings, own, file), tables)

    def table(self, name: str, model: type[T]) -> T:
        """A plugin's settings. An absent table gives the model's defaults."""
        return _validated(model, self.tables.get(name, {}), self.file, name)


@contextmanager
def editing(file: Path, *path: str) -> Iterator[dict[str, Any]]:
    """Change the table at `path`, made if missing. The owner's comments and order are kept."""
    import tomlkit

    Config.load(file)
    document = tomlkit.parse(_text(file).replace("\r\n", "\n"))
    table: Any = document
    for key in path:
        table = table.setdefault(key, {})
    yield table
    write_private(file, tomlkit.dumps(document).encode())


def _text(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(
            f"{file} cannot be read: {error.strerror}.", fix="Check its permissions."
        ) from None


def _validated(model: type[T], values: object, file: Path, *prefix: str) -> T:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the better thing to report.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = [str(part) for part in first["loc"] if part != "[key]"]
    key = ".".join((*prefix, *place))
    if first["type"] == "extra_forbidden":
        fix = suggest(place[-1], _keys_at(model, place[:-1]))
        raise ConfigError(f"{file} has an unknown key, {key!r}.", fix=fix)
    reason = first["msg"]
    for theirs, ours in _PLAINER.items():
        reason = reason.replace(theirs, ours)
    raise ConfigError(f"In {file}, {key!r} is wrong: {reason}.", fix="Correct it and try again.")


def _keys_at(annotation: Any, place: Sequence[str]) -> list[str]:
    """The keys that the table at `place` may hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        known = [part for part in place if part in fields]
        if not known:
            return list(fields)
        return _keys_at(fields[known[0]].annotation, place[place.index(known[0]) + 1 :])
    return [key for inner in get_args(annotation) for key in _keys_at(inner, place)]
