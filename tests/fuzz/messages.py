"""Reading a message: MIME, headers, HTML, quotes, folding and passages."""

from fuzz import Target, text
from protonkit.kit import headers, html, mime
from protonkit.kit.passages import Finder
from protonkit.kit.query import Term
from protonkit.kit.text import clean, fold, words
from protonkit_mail.index.entry import read_entry
from protonkit_mail.message.quotes import fold_quotes, own_words
from protonkit_mail.sources.base import Copy

PAGE = """<style>@media screen{.a>b,#c{color:#fff;font:0/0 a}}</style><body bgcolor=white>
<table><tr><td class=a><b>one</b><td style="display:none">two</table><ol start=3><li>&eacute;</ol>
<blockquote><pre>a\n b</pre></blockquote><a href="https://a.example/b"><img alt=c></a><br>"""
MESSAGE = f"""From: =?utf-8?b?QW5h?= <ana@example.test>\r
To: "B, C" <b@example.test>, group: d@example.test;\r
Subject: =?iso-8859-1?q?Re:_caf=E9?=\r
References: <1@example.test> <2@example.test>\r
List-Unsubscribe: <https://example.test/u>\r
Content-Type: multipart/mixed; boundary=x\r
\r
--x\r
Content-Type: multipart/alternative; boundary="y"\r
\r
--y\r
Content-Type: text/plain; format=flowed; charset=utf-8\r
Content-Transfer-Encoding: quoted-printable\r
\r
Receipt. Total: =E2=82=AC12,50 \r
> quoted\r
--y\r
Content-Type: text/html\r
\r
{PAGE}\r
--y--\r
--x\r
Content-Type: text/calendar; name*=utf-8''%C3%A9.ics\r
Content-Transfer-Encoding: base64\r
\r
QkVHSU46VkNBTEVOREFS\r
--x--\r
"""
REPLY = (
    "Yes.\n\nOn Mon, 4 Jan 2027, Ana <ana@example.test> wrote:\n> No?\n\n-- \nFrom: B\nSent: x\n"
)


def message(data):
    entry = read_entry(Copy(1, "a", 0, len(data), False, False, data), ["b@example.test"])
    assert "could not be read" not in entry.head
    parsed = mime.parse(data)
    assert clean(parsed.subject) == parsed.subject
    for file in parsed.attachments:
        assert len(file.data()) == file.size


def page(data):
    shown = html.to_text(text(data)).text
    assert "\x1b" not in shown and "\u202e" not in shown


def addresses(data):
    for address in headers.parse_addresses(text(data)):
        assert str(address).count("<") <= 1 and "\n" not in str(address)


def quotes(data):
    body = text(data)
    assert len(own_words(body)) <= len(body) + 1
    fold_quotes(body, [body[: len(body) // 2], "No?"])


def folding(data):
    """Each word that the index holds is found again by a search for it."""
    source = text(data)
    assert words(fold(source)) == words(source)
    for word in words(source)[-3:]:
        assert Finder([Term(word)]).snippet(source) is not None


TARGETS = {
    "message": Target(message, [MESSAGE]),
    "page": Target(page, [PAGE]),
    "addresses": Target(addresses, ['"A \\"B" <a@b.test>, Doe, J (x) <j@b.test>; =?utf-8?q?=C3?=']),
    "quotes": Target(quotes, [REPLY]),
    "folding": Target(folding, ["Straße İstanbul 東京 ｶﾞ Ёж שָׁלוֹם ﬁn e\u0301 한국"]),
}
