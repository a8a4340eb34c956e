"""One process's view of the user's setup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from protonkit.kit.errors import ConfigError
from protonkit.kit.paths import Paths
from protonkit.plugin.tools import Effect

if TYPE_CHECKING:
    from datetime import tzinfo

    from protonkit.kit.config import Config
    from protonkit.kit.secrets import Secrets
    from protonkit.kit.store import Cache, Carry, Records

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    """What `serve` flags take away. Empty means everything that the config allows."""

    read_only: bool = False
    accounts: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    save_dir: Path | None = None


@dataclass(frozen=True)
class Context:
    """Reads nothing until it is asked."""

    paths: Paths
    scope: Scope = field(default_factory=Scope)
    serving: bool = False
    """Whether jobs run in the background, so that waiting a moment can bring fresher data."""
    given_secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    _shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def config(self) -> "Config":
        """As it was on first use."""
        return self.read_config()

    def read_config(self) -> "Config":
        """As it is now."""
        from protonkit.kit.config import Config

        return Config.load(self.paths.config)

    @cached_property
    def secrets(self) -> "Secrets":
        from protonkit.kit.secrets import Secrets

        settings = self.config.settings
        return Secrets(settings.password_command, settings.secrets_dir, self.given_secrets)

    @cached_property
    def zone(self) -> "tzinfo":
        if name := self.config.settings.timezone:
            from zoneinfo import ZoneInfo

            return ZoneInfo(name)
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (KeyError, ValueError):
            raise ConfigError(
                "This machine's time zone has no name that protonkit knows.",
                fix=f'Put a line such as timezone = "Europe/Berlin" first in {self.paths.config}.',
            ) from None

    @cached_property
    def grants(self) -> frozenset[Effect]:
        allowed = set() if self.scope.read_only else set(map(Effect, self.config.settings.allow))
        if Effect.DELETE in allowed:
            allowed.add(Effect.ORGANIZE)
        return frozenset({Effect.READ, *allowed})

    def shared(self, build: Callable[["Context"], T]) -> T:
        """The one result of `build(context)`, for state that a plugin's hooks have in common."""
        if build not in self._shared:
            self._shared.setdefault(build, build(self))
        built: T = self._shared[build]
        return built

    def cache(
        self, name: str, schema: str, identity: str = "", carry: "Carry | None" = None
    ) -> "Cache":
        from protonkit.kit.store import Cache

        return Cache(self.paths.cache / f"{name}.db", self.store_key, schema, identity, carry)

    def records(self, name: str, migrations: Sequence[str]) -> "Records":
        from protonkit.kit.store import Records

        return Records(self.paths.data / f"{name}.db", self.store_key, migrations)

    def store_key(self) -> str:
        from protonkit.kit.storekey import load_key

        return load_key(self.paths, self.secrets)
