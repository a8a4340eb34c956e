"""A calendar from its file or link: fetched, checked to be whole, and grouped into series."""

import re
from collections import defaultdict
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from protonkit.kit.ical import Document, decode_calendar, split
from protonkit.plugin import ProtonkitError, Unavailable
from protonkit_calendar.link import Link
from protonkit_calendar.model import digest

if TYPE_CHECKING:
    import httpx

MAX_BYTES = 100 << 20
MAX_REDIRECTS = 3
TRY_LATER = "Check the network, then run `protonkit sync`."
SYNC_LATER = "Run `protonkit sync` later."
NEW_LINK = "Make a new link, and give it to `protonkit setup calendar`."

_UID = re.compile(r"\nUID(?:;[^:\n]*)?:(.*)", re.IGNORECASE)
_ALARM = re.compile(r"\nBEGIN:VALARM.*?(?:\nEND:VALARM|\Z)", re.IGNORECASE | re.DOTALL)
# Many servers write the time of the download here, on every event.
_STAMP = re.compile(r"\n(?:DTSTAMP|LAST-MODIFIED|CREATED)[:;].*")


def read_file(file: Path) -> bytes:
    try:
        if not file.is_file():
            raise Unavailable(f"{file} is not a file.", fix="Give the path of an .ics file.")
        if file.stat().st_size > MAX_BYTES:
            raise _too_large()
        return file.read_bytes()
    except OSError as error:
        raise Unavailable(
            f"{file} cannot be read: {error.strerror}.", fix="Check its permissions."
        ) from None


def download(link: Link, seconds: float) -> bytes:
    import asyncio
    import logging

    import httpx

    logging.getLogger("httpx").disabled = True  # It logs every URL whole.
    try:
        # httpx times each read, not the whole, and only a task can be stopped in the middle of one.
        return asyncio.run(asyncio.wait_for(_get(link), seconds))
    except TimeoutError:
        failure = Unavailable(
            f"The download took over {seconds:g} s.",
            fix=f"{TRY_LATER} For a large calendar, raise `download_seconds` or use an export.",
        )
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        problem = "certificate is not trusted" if untrusted else "address cannot be reached"
        failure = Unavailable(f"The server's {problem}.", fix=TRY_LATER)
    except httpx.HTTPError:
        failure = Unavailable("The download was cut off.", fix=TRY_LATER)
    except (httpx.InvalidURL, ValueError, ImportError, OSError):
        failure = Unavailable(
            "The link cannot be requested.",
            fix="Check it, and the variables HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
        )
    raise failure  # Out here, it carries no trace of the error that names the URL.


async def _get(link: Link) -> bytes:
    import httpx

    async with httpx.AsyncClient(timeout=None, headers={"User-Agent": "protonkit"}) as client:
        request = first = client.build_request("GET", link.url)
        for _ in range(1 if link.proton else 1 + MAX_REDIRECTS):
            async with aclosing(await client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return await _body(response)
            request = response.next_request
            if (request.url.scheme, request.url.netloc) != ("https", first.url.netloc):
                break
    raise Unavailable(
        "The link redirects elsewhere, and is not followed there.",
        fix="If you trust where it leads, give that address to `protonkit setup calendar`.",
    )


async def _body(response: "httpx.Response") -> bytes:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        raise Unavailable(f"The server is busy or down (HTTP {status}).", fix=SYNC_LATER)
    if status != 200:
        raise Unavailable(f"The link does not work (HTTP {status}).", fix=NEW_LINK)
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise _too_large()
    return bytes(body)


def whole_calendar(data: bytes) -> Document:
    """An error page or half a feed must never pass for a calendar with fewer events."""
    if data.startswith(b"PK\x03\x04"):
        raise Unavailable("It is a zip archive.", fix="Unpack it, and give an .ics file from it.")
    document = split(decode_calendar(data, "utf-8"))
    if not document.begun:
        raise Unavailable(
            "It is not a calendar: it has no BEGIN:VCALENDAR.",
            fix="Give an .ics file, or the link that calendar programs subscribe to.",
        )
    if not document.ended:
        raise Unavailable(
            "It is cut short: it does not end with END:VCALENDAR.",
            fix=f"If it is a file, export it again. {SYNC_LATER}",
        )
    if not document.events and b"BEGIN:VFREEBUSY" in data:
        raise Unavailable(
            "It holds a free/busy list, which is not read, and no events.",
            fix="Publish or export the calendar's events instead.",
        )
    return document


def by_uid(document: Document) -> list[tuple[str, list[str]]]:
    """A series with its changed occurrences, the same whenever and in whatever order served."""
    groups = defaultdict(list)
    for block in map(without_stamps, document.events):
        found = _UID.search(_ALARM.sub("", block))
        uid = found[1].strip() if found else ""
        groups[uid or digest(block)].append(block)
    return [(uid, sorted(group)) for uid, group in groups.items()]


def without_stamps(block: str) -> str:
    return _STAMP.sub("", block)


def _too_large() -> ProtonkitError:
    return Unavailable(
        f"The calendar is over {MAX_BYTES >> 20} MB.", fix="Export a shorter range of dates."
    )
