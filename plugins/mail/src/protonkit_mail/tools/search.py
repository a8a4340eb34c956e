"""mail_search."""

from typing import Annotated

from pydantic import Field

from protonkit.kit.hints import why_nothing
from protonkit.kit.paging import PAGE_CHARS, fitting, make_cursor, read_cursor, window
from protonkit.kit.passages import SNIPPET_CHARS, Finder
from protonkit.kit.query import And, Node, Term, parse, terms
from protonkit.kit.text import one_line
from protonkit.kit.values import counted
from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.attachments.matches import Matcher, attached_passages, not_searched
from protonkit_mail.index.content import attachment_names
from protonkit_mail.index.hits import Sort
from protonkit_mail.index.operators import ANYWHERE, COLUMNS
from protonkit_mail.index.schema import MINE
from protonkit_mail.index.view import Stored
from protonkit_mail.message.quotes import OPENING_CHARS, own_words
from protonkit_mail.selection import Selection, notice, read_ahead
from protonkit_mail.tools.parameters import AccountName, Cursor
from protonkit_mail.tools.rows import first_of, summary

SYNTAX = """Gmail syntax: words, "phrase", -not, OR, ( ), prefix*, from: to: cc: bcc: subject: \
body: filename: list: rfc822msgid: in: label: has:attachment after:2026-03-01 before: \
newer_than:7d older_than: larger:5M smaller: is:unread|read|starred|newsletter|receipt|duplicate|\
known (I wrote to them)|awaiting (I wrote last)|unanswered (they wait on me). Spam and Trash need \
in:spam, in:trash or in:anywhere."""
MAX_PASSAGES = 5


def search(
    mail: Mail,
    query: Annotated[str, Field(description=SYNTAX)] = "",
    account: AccountName = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
    cursor: Cursor = None,
    sort: Sort = "newest",
    threads: Annotated[bool, Field(description="One row a conversation.")] = False,
    preview: Annotated[int, Field(ge=0, description="Add this many characters of each body.")] = 0,
    find: Annotated[
        str, Field(description="Add the passages of bodies and attachments with these words.")
    ] = "",
) -> Json:
    """Search mail and attachment text in any language, by whole words. `total` is exact.

    Give an `id` to `mail_read` or `mail_thread`; `preview` or `find` often spares that call.
    """
    request = (query, account, sort, threads)
    after = read_cursor(cursor, request) if cursor else ()
    ahead = read_ahead(mail, account, query, oldest=sort == "oldest")
    with mail.views(account) as views:
        selection = Selection(mail, views)
        parsed = selection.parse(query)
        every = selection.hits(parsed)
        pages = [hits.page(sort, after, limit + 1, threads=threads) for hits in every]
        # A short first page has counted itself.
        total = sum(
            hits.count(threads=threads) if after or len(page) > limit else len(page)
            for hits, page in zip(every, pages, strict=True)
        )
        found = sorted(hit for page in pages for hit in page)
        shown = {hit.key for hit in found[:limit]}
        stored = {
            message.key: message
            for view, page in zip(views, pages, strict=True)
            for message in view.stored([hit.row for hit in page if hit.key in shown])
        }
        layout = _Layout(mail, parsed, find, preview, threads)
        rows = fitting(layout.row(stored[hit.key]) for hit in found[:limit])
        unread = not_searched(views) if layout.concerns_attachments else ""
        result: Json = {"total": total, "messages": rows, "notice": notice(views, ahead, unread)}
        if len(found) > len(rows):
            result["next_cursor"] = make_cursor(list(found[len(rows) - 1][:2]), request)
        if not total:
            result["help"] = _help(selection, parsed)
        return result


def _help(selection: Selection, query: And) -> str:
    def anywhere(*parts: Node) -> int:
        return selection.count(And((*parts, Term(ANYWHERE, "in"))))

    if elsewhere := anywhere(*query.parts):
        return f"{counted(elsewhere, 'message')} in Spam or Trash would match: add in:anywhere."
    return why_nothing(query, anywhere, [view.db for view in selection.views], COLUMNS)


class _Layout:
    """Turns the hits of one search into rows."""

    def __init__(self, mail: Mail, query: And, find: str, preview: int, threads: bool) -> None:
        self._mail = mail
        self._preview = preview
        self._threads = threads
        self._wanted = Finder(term for term in terms(query) if term.operator in ("", "body"))
        self._asked = Finder(terms(parse(find))) if find else None
        self._matcher = Matcher(query)
        self.concerns_attachments = self._matcher.applies or bool(self._asked)

    def row(self, message: Stored) -> Json:
        row, head = summary(self._mail, message), message.head
        if message.flags & MINE:
            row["to"] = first_of(head.get("to", ()), 5)
        if "files" in head:
            row["attachments"] = first_of(attachment_names(head), 5)
        if receipt := head.get("receipt"):
            repeats_total = receipt.get("amounts") == [receipt.get("total")]
            row["receipt"] = receipt | {"amounts": []} if repeats_total else receipt
        needs_all = self._wanted or self._asked or self._preview
        body = message.body(0 if needs_all else OPENING_CHARS)
        row["snippet"] = self._snippet(row["subject"], body)
        row |= self._matcher.fields(message, body)
        if self._preview:
            row["preview"], row["next_offset"] = window(body, 0, self._preview, PAGE_CHARS // 2)
        if self._asked:
            found = self._asked.passages(body, MAX_PASSAGES)
            row["passages"] = [{"offset": at, "text": text} for at, text in found]
            row["passages"] += attached_passages(message, self._asked, MAX_PASSAGES)
        if self._threads:
            count = "SELECT count(*) FROM visible WHERE thread = ?"
            row["thread_size"] = message.view.execute(count, (message.thread,)).get
        return row

    def _snippet(self, subject: str, body: str) -> str:
        own, wanted = own_words(body), self._wanted
        snippet = wanted.snippet(own) if wanted else None
        # A quote is shown only where nothing else says why this is a hit.
        if wanted and not snippet and own is not body and not wanted.snippet(subject):
            snippet = wanted.snippet(body)
        return snippet or ("" if self._preview else one_line(own, SNIPPET_CHARS))
