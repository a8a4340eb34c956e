"""Where mail comes from. Nothing outside this package knows one provider from another."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from protonkit.kit.paths import Paths
from protonkit_mail.settings import AccountSettings
from protonkit_mail.sources.base import Need, Source
from protonkit_mail.sources.writing import Writable

if TYPE_CHECKING:
    from protonkit_mail.sources.gmail.allowance import Allowance

WRITABLE_PROVIDERS = ("proton", "gmail")


@dataclass(frozen=True)
class Login:
    """All that a process needs to reach one account."""

    account: str
    settings: AccountSettings
    password: str = field(repr=False)
    paths: Paths
    store_key: str = field(repr=False)

    def open(self) -> Source:
        if path := self.settings.path:
            from protonkit_mail.sources.files import ExportSource

            exclude = self.settings.exclude
            return ExportSource(self.account, path, exclude, self.paths, self.store_key)
        if self.settings.provider == "gmail":
            from protonkit_mail.sources.gmail.reading import GmailSource

            return GmailSource(self.settings.address, self.password, self.allowance())
        from protonkit_mail.sources.proton import ProtonSource

        return ProtonSource(self.settings, self.password)

    def open_for_writing(self) -> Writable:
        """Only for one of `WRITABLE_PROVIDERS`."""
        if self.settings.provider == "gmail":
            from protonkit_mail.sources.gmail.writing import GmailWriter

            return GmailWriter(self.settings.address, self.password, self.allowance())
        from protonkit_mail.sources.proton_writing import ProtonWriter

        return ProtonWriter(self.settings, self.password)

    def admit(self, need: Need) -> None:
        """Raises `Paused`, without connecting, if the provider should be spared such work now."""
        if self.settings.provider == "gmail":
            self.allowance().check(need)

    def allowance(self) -> "Allowance":
        from protonkit_mail.sources.gmail.allowance import Allowance

        file, settings = self.paths.data / "gmail-allowance.db", self.settings
        return Allowance(file, self.store_key, settings.address, settings.daily_megabytes)
