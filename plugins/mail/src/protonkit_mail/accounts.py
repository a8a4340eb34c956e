"""The accounts that this process may use."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from protonkit.documents import READER_VERSION
from protonkit.kit.errors import suggest
from protonkit.plugin import ConfigError, Context, NotFound, Progress
from protonkit_mail.index.schema import CONTENT_VERSION, ONCE_EXCLUDED, SCHEMA
from protonkit_mail.index.view import State, View
from protonkit_mail.settings import AccountSettings, MailSettings
from protonkit_mail.sources import Login
from protonkit_mail.sources.base import ConnectionLost, Source, Stalled

if TYPE_CHECKING:
    from protonkit_mail.index.sync import Syncer

CATCH_UP_SECONDS = 2
IDLE_SESSIONS = 4

T = TypeVar("T")


def secret_name(account: str) -> str:
    return f"mail/{account}"


class Account:
    def __init__(self, context: Context, name: str, settings: AccountSettings) -> None:
        self.context = context
        self.name = name
        self.settings = settings
        self.job_name = f"mail-{name}"
        identity = f"{READER_VERSION} {CONTENT_VERSION} {settings.provider} {settings.address}"
        self.store = context.cache(self.job_name, SCHEMA, identity.lower(), ONCE_EXCLUDED)
        self._idle: dict[str, Source] = {}
        self._waited = 0.0

    def login(self) -> Login:
        """By the config as it is now, so that a running server follows a new pin or `exclude`."""
        settings = self.context.read_config().table("mail", MailSettings).accounts.get(self.name)
        if not settings or settings.address.lower() != self.settings.address.lower():
            raise ConfigError(
                f"The account {self.name!r} has changed in the config.", fix="Restart the server."
            )
        context, password = self.context, ""
        if settings.traits.live:
            password = context.secrets.require(
                secret_name(self.name), "Run `protonkit setup mail`."
            )
        return Login(self.name, settings, password, context.paths, context.store_key())

    @contextmanager
    def view(self) -> Iterator[View]:
        with self.store.read() as db:
            yield View(db, self.name, self.settings, self.context.scope.folders)

    @contextmanager
    def session(self, mailbox: str = "") -> Iterator[Source]:
        """A session for this block alone. An idle one may have died: see `ask`.

        A large mailbox is slow to select, so each of the last few keeps the session that has it.
        """
        source = self._idle.pop(mailbox, None) or self._idle.pop("", None) or self.login().open()
        try:
            yield source
        except BaseException:
            source.close()
            raise
        if self._idle.setdefault("" if source.metered else mailbox, source) is not source:
            source.close()
        for name in list(self._idle)[:-IDLE_SESSIONS]:
            if oldest := self._idle.pop(name, None):
                oldest.close()

    def ask(self, question: Callable[[Source], T], mailbox: str = "") -> T:
        """Run something that only reads, and so may be repeated if the session had died."""
        try:
            with self.session(mailbox) as source:
                return question(source)
        except Stalled:
            raise
        except ConnectionLost:
            self._idle.clear()
        with self.session(mailbox) as source:
            return question(source)

    @cached_property
    def syncer(self) -> "Syncer":
        from protonkit_mail.index.sync import Syncer

        return Syncer(self.store, self.login)

    def sync(self, progress: Progress) -> str | None:
        """The caller holds the lock named `job_name`."""
        return self.syncer.run(progress)

    def catch_up(self) -> None:
        """Sync here and now, for a call that has found the index wrong. Never a first sync."""
        with suppress(TimeoutError), self.context.paths.lock(self.job_name).acquire(timeout=10):
            if (state := self.state()).checked and not state.backlog:
                try:
                    self.sync(lambda done, total: None)
                finally:
                    self.syncer.close()

    def state(self) -> State:
        with self.store.read() as db:
            return State.load(db)

    def worth_waiting_for(self, state: State) -> bool:
        """After a start or a sleep, the job is about to catch up. Only one read waits for it."""
        due = state.behind and not state.problem and not state.backlog
        due = due and (self.settings.traits.live or state.checked is None)
        return due and self.context.serving and abs(time.time() - self._waited) > 60

    def wait_for_job(self, deadline: float) -> None:
        while self.worth_waiting_for(self.state()) and time.monotonic() < deadline:
            time.sleep(0.03)
        self._waited = time.time()


class Mail:
    """What the plugin's hooks share: get it as `context.shared(Mail)`."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.configured = context.config.table("mail", MailSettings).accounts
        for name in context.scope.accounts:
            if name not in self.configured:
                raise ConfigError(
                    f"`--account` names {name!r}, which is not in the config.",
                    fix="Correct the server's flags.",
                )
        self.accounts = {
            name: Account(context, name, settings)
            for name, settings in self.configured.items()
            if name in (context.scope.accounts or self.configured)
        }

    def choose(self, account: str | None) -> Sequence[Account]:
        """The account with this name or address; all of them for none."""
        every = list(self.accounts.values())
        if not account:
            return every
        wanted = account.casefold()
        named = [one for one in every if one.name.casefold() == wanted]
        if found := named or [one for one in every if wanted in one.settings.own_addresses]:
            return found[:1]
        raise NotFound(f"There is no account {account!r}.", fix=suggest(account, self.accounts))

    @contextmanager
    def views(self, account: str | None = None) -> Iterator[list[View]]:
        chosen = self.choose(account)
        with ExitStack() as stack:
            views = [stack.enter_context(one.view()) for one in chosen]
            if any(one.worth_waiting_for(v.state) for one, v in zip(chosen, views, strict=True)):
                stack.close()
                deadline = time.monotonic() + CATCH_UP_SECONDS
                for one in chosen:
                    one.wait_for_job(deadline)
                views = [stack.enter_context(one.view()) for one in chosen]
            yield views
