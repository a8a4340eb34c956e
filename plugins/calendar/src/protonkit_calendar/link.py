"""A calendar's link. It is a secret, so no message here or from httpx may quote it."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from protonkit.plugin import InvalidInput

PROTON_HOSTS = ("calendar.proton.me", "calendar.protonmail.com")
COPY_AGAIN = "Copy the whole link again, and paste it at the prompt of `protonkit setup calendar`."

_PROTON_PATH = "/api/calendar/v1/url/"
_KEY_CHARS = {"CacheKey": 22, "PassphraseKey": 43}


@dataclass(frozen=True)
class Link:
    url: str = field(repr=False)
    host: str
    proton: bool
    """Whether it has the form of Proton's share links."""
    limited: bool
    """A Proton link without the key to titles. A shell that cuts a full one at & leaves this."""

    @classmethod
    def read(cls, text: str) -> "Link":
        # Pasting adds quotes, line breaks, a shell's backslashes and a web page's &amp;.
        url = re.sub(r"[\\\x00-\x1f]", "", text).strip("\ufeff '\"<>“”").replace("&amp;", "&")
        url = re.sub(r"(?i)^webcals?://", "https://", url)
        try:
            parts = urlsplit(url)
            host = parts.hostname if parts.port != 0 else None
        except ValueError:
            host = None
        if not host or parts.scheme != "https":
            raise InvalidInput(
                "That is not an https:// or webcal:// link.",
                fix="Plain http would expose the calendar. For a file, use `--file PATH`.",
            )
        if not parts.path.startswith(_PROTON_PATH):
            if host in PROTON_HOSTS:
                raise InvalidInput(
                    "That is a page of Proton Calendar, not a share link.",
                    fix="Make one in Settings, Calendars, your calendar, Share outside Proton.",
                )
            return cls(url, host, proton=False, limited=False)
        keys = {name: values[0].rstrip("=") for name, values in parse_qs(parts.query).items()}
        limited = "&" not in parts.query
        for name in ("CacheKey",) if limited else _KEY_CHARS:
            if len(keys.get(name, "")) < _KEY_CHARS[name] or "%" in keys[name]:
                raise InvalidInput(f"The link is cut short: its {name} is not whole.", COPY_AGAIN)
        return cls(url, host, proton=True, limited=limited)
