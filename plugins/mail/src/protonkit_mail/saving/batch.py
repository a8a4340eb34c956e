"""Saving the attachments of every message that matches a query, as far as one call gets."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import PurePath
from typing import NamedTuple

from protonkit.kit.paging import PAGE_CHARS, make_cursor, read_cursor, to_json
from protonkit.kit.query import And
from protonkit.kit.saving import SaveFolder, require_document
from protonkit.kit.values import counted
from protonkit.plugin import Call, InvalidInput, Json, NotFound, Refused, Unavailable
from protonkit_mail.accounts import Mail
from protonkit_mail.attachments.matches import Matcher, not_searched
from protonkit_mail.drafts.original import Original, damage_notice
from protonkit_mail.index.content import File, files_of
from protonkit_mail.index.hits import Hits
from protonkit_mail.index.schema import HAS_ATTACHMENT
from protonkit_mail.index.view import Stored
from protonkit_mail.saving.choice import meant
from protonkit_mail.saving.names import telling_name
from protonkit_mail.selection import Selection, notice
from protonkit_mail.tools.rows import bounded

MESSAGES_A_CALL = 500
BYTES_A_CALL = 500_000_000
LISTED_WITHOUT_FILES = 20
_MOST_NAMESAKES = 100


class _Item(NamedTuple):
    position: list[float]
    """As a cursor holds it: the message's place in date order, its key, and the file's index."""
    original: Original
    file: File
    wanted: bool


def save_matching(
    mail: Mail, call: Call, query: str, account: str | None, folder: str, cursor: str | None
) -> Json:
    request = (query, account, folder)
    start = read_cursor(cursor, request) if cursor else []
    batch = _Batch(call.save_folder, folder, start)
    with mail.views(account) as views:
        selection = Selection(mail, views)
        parsed = selection.parse(query)
        every = selection.hits(parsed)
        having = [hits.narrowed(f"m.flags & {HAS_ATTACHMENT}") for hits in every]
        lacking = [hits.narrowed(f"NOT m.flags & {HAS_ATTACHMENT}") for hits in every]
        total, bare = (sum(hits.count() for hits in some) for some in (every, lacking))
        messages = _oldest(having, _just_before(start), MESSAGES_A_CALL + 1)
        for _, message in [] if cursor else _oldest(lacking, (), LISTED_WITHOUT_FILES):
            pictures = ", only pictures within its text" if files_of(message.head) else ""
            batch.skip(message, f"It has no attachment{pictures}.")
        batch.notices.append(notice(views, not_searched(views) if Matcher(parsed).applies else ""))
    finished = batch.take_all(_items(mail, parsed, messages[:MESSAGES_A_CALL], call), call)
    more = not finished or len(messages) > MESSAGES_A_CALL
    notices = [*batch.notices, damage_notice(batch.damaged)]
    if bare and not cursor:
        notices.append(
            f"No attachment in {counted(bare, 'matching message')}, of which `skipped` lists up to "
            f"{LISTED_WITHOUT_FILES}. An `id` alone saves a message as .eml."
        )
    if any(file.embedded for _, one in messages for file in files_of(one.head)):
        notices.append("Pictures within a text, such as logos, are saved only by `id` and `index`.")
    if not total:
        notices.append("No message matches. `mail_search` with this query says why.")
    if more:
        notices.append("There is more: call again with `next_cursor`. Nothing is saved twice.")
    return {
        "total": total,
        "saved": len(batch.paths),
        "bytes": batch.bytes,
        "paths": batch.paths,
        "quarantined": bool(batch.paths) and batch.quarantined,
        "skipped": batch.skipped,
        "next_cursor": make_cursor(batch.position, request) if more else None,
        "notice": " ".join(filter(None, notices)),
    }


def _just_before(position: Sequence[float]) -> Sequence[float]:
    """The message at a cursor may have more files."""
    if not position:
        return ()
    order, key, _ = position
    return order, key - 1


def _oldest(
    every: Sequence[Hits], after: Sequence[float], limit: int
) -> list[tuple[float, Stored]]:
    """Oldest first, so that mail that arrives between two calls is still ahead of the cursor."""
    found: list[tuple[float, Stored]] = []
    for hits in every:
        page = hits.page("oldest", after, limit)
        stored = hits.view.stored([hit.row for hit in page])
        found += zip((hit.order for hit in page), stored, strict=True)
    return sorted(found, key=lambda pair: (pair[0], pair[1].key))[:limit]


def _items(
    mail: Mail, query: And, messages: Sequence[tuple[float, Stored]], call: Call
) -> Iterator[_Item]:
    for number, (order, message) in enumerate(messages):
        call.progress(number, len(messages))
        original = Original(mail, message)
        files = [file for file in files_of(message.head) if not file.embedded]
        for file, wanted in zip(files, meant(query, files), strict=True):
            yield _Item([order, message.key, file.number], original, file, wanted)


class _Batch:
    """What one call has saved and skipped."""

    def __init__(self, place: SaveFolder, folder: str, position: list[float]) -> None:
        place.check()
        self._place, self._folder = place, folder
        self._room = PAGE_CHARS
        self.position = position
        """Of the last file that has been dealt with."""
        self.notices: list[str] = []
        self.paths: list[str] = []
        self.skipped: list[Json] = []
        self.damaged: list[str] = []
        self.bytes = 0
        self.quarantined = True

    def take_all(self, items: Iterator[_Item], call: Call) -> bool:
        """Returns whether it got to the end. It takes at least one, however late it is."""
        start = self.position
        for item in (item for item in items if item.position > start):
            is_full = self._room <= 0 or self.bytes >= BYTES_A_CALL
            if is_full or (self.position != start and not call.seconds_left):
                return False
            try:
                self._take(item)
            except Unavailable as error:
                if not self.paths:
                    raise
                self.notices.append(f"{error.message} {error.fix}")
                return False
            self.position = item.position
        return True

    def _take(self, item: _Item) -> None:
        if isinstance(data := _load(item), str):
            self.skip(item.original.stored, data, item)
            return
        name = telling_name(item.original, item.file.name)
        if twin := self._saved_as(name, data):
            self.skip(item.original.stored, f"It is already saved, as {twin}.", item)
            return
        saved = self._place.save(data, name, folder=self._folder)
        self.paths.append(str(saved.path))
        if item.original.attachment(item.file.number).damaged:
            self.damaged.append(saved.path.name)
        self.bytes += saved.size
        self.quarantined &= saved.quarantined
        self._room -= len(to_json(self.paths[-1])) + 1

    def skip(self, message: Stored, reason: str, item: _Item | None = None) -> None:
        row: Json = {"id": message.id, "subject": bounded(message.head.get("subject", ""))}
        if item:
            row |= {"index": item.file.number, "name": bounded(item.file.name)}
        self.skipped.append(row | {"reason": reason})
        self._room -= len(to_json(self.skipped[-1])) + 1

    def _saved_as(self, name: str, data: bytes) -> str:
        """So that a call can be repeated when its answer was lost."""
        first = PurePath(self._folder, name)
        for number in range(1, _MOST_NAMESAKES):
            path = first.with_stem(f"{first.stem} ({number})") if number > 1 else first
            try:
                if self._place.read(str(path), len(data)) == data:
                    return str(path)
            except NotFound:
                break
            except (InvalidInput, Refused, Unavailable):  # Something else has this name.
                continue
        return ""


def _load(item: _Item) -> bytes | str:
    """The file's bytes, or the reason to skip it."""
    if not item.wanted:
        return "The query asks for other files."
    try:
        require_document(BytesIO(), item.file.name)  # By its name, before any download.
        fetched = item.original.attachment(item.file.number)
        if fetched.name != item.file.name:
            return "The message has changed on the server."
        require_document(BytesIO(data := fetched.data()))
    except (NotFound, Refused) as error:
        return error.message
    return data
