"""The query grammar, and what a search gives back."""

import json
import unicodedata
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.mail import ME, Letter, pdf


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


QUESTION = Letter("Outing", "A hike to the lighthouse?", date=at("2025-05-01T10:00"))
LETTERS = [
    Letter("Lease", "The lease renewal is policy POL-358.", unread=True, labels=["Labels/My home"]),
    Letter("Decoy", "Renewal of the lease, policy POL-3581. Ask Ben.", folder="Archive"),
    Letter(
        "Dinner",
        "A table at O'Brien's for 19:30. Invoice later.",
        sender="Ben Ode <Ben@Shop.example>",
        headers=["Cc: Cleo Park <cleo@post.example>"],
        starred=True,
    ),
    Letter("Lookalike", sender="Ruben <ru.ben@shop.example.net>"),
    Letter("Invoice", files={"march-statement.pdf": pdf("Due")}, folder="Folders/Work"),
    Letter("Nested", folder="Folders/Work/会议 & R&D"),
    Letter(
        "Digest",
        "filler " * 20_000 + "The kiln opens on Monday. " + "filler " * 100,
        headers=["List-Id: Weekly <weekly.news.example>"],
    ),
    Letter(
        "Outgoing",
        sender=ME,
        to="dan@post.example",
        folder="Sent",
        headers=["Bcc: eve@post.example"],
    ),
    Letter("Evening", "timed", date=at("2024-03-01T22:30")),
    Letter("Midnight", "timed", date=at("2024-03-01T23:30")),  # The next day in Berlin.
    Letter("Recent", "timed", date=datetime.now(UTC) - timedelta(days=3)),
    Letter("Junk", "lease prize", folder="Spam"),
    Letter("Binned", "lease offer", folder="Trash"),
    Letter("German", "Grüße aus der Hauptstraße in Köln"),
    Letter("Russian", "Встреча у старого моста"),
    Letter("Chinese", "明天下午的会议取消了", sender="김민수 <minsu@post.example>"),
    Letter("Markup", "", html='<p class="zqclass">Water<b>melon</b> &amp; figs</p>'),
    Letter("Lighthouse", "The lighthouse, the lighthouse!", date=at("2025-04-01T10:00")),
    QUESTION,
    Letter("Re: Outing", "A hike it is.", answers=QUESTION, date=at("2025-05-02T10:00")),
]


@pytest.fixture(scope="module")
def mail(shared_stage):
    return shared_stage(LETTERS)


def search(mail, query, **arguments):
    return mail.client.call("mail_search", query=query, **arguments)


QUERIES = {
    "lease renewal": "Lease Decoy",
    "LEASE AND renewal": "Lease Decoy",
    '"lease renewal"': "Lease",
    "“lease renewal”": "Lease",
    "lease -ben": "Lease",
    'renewal -"lease renewal"': "Decoy",
    "table OR renewal": "Dinner Lease Decoy",
    "{table renewal}": "Dinner Lease Decoy",
    "(table OR renewal) is:unread": "Lease",
    "policy -(ben OR table)": "Lease",
    "is:starred OR prize OR filename:pdf": "Dinner Invoice",
    "body:(lease — renewal) -(ask & ben)": "Lease",
    "renew*": "Lease Decoy",
    "renew": "",
    "POL-358": "Lease",
    "O'Brien's": "Dinner",
    "19:30": "Dinner",
    "koln": "German",
    "GRÜSSE hauptstrasse": "German",
    unicodedata.normalize("NFD", "Köln"): "German",
    "встреча": "Russian",
    "会议": "Chinese",
    "议会": "",
    "watermelon figs": "Markup",
    "zqclass OR amp": "",
    "kiln": "Digest",
    "from:ben": "Dinner Lookalike",
    "from:BEN@shop.example": "Dinner",
    "from:'ben@shop.example',": "Dinner",
    "from:mailto:ben@shop.example": "Dinner",
    "from:ben@shop.example,minsu@post.example": "Dinner Chinese",
    "from:*@shop.example.net": "Lookalike",
    'from:"Ben Ode"': "Dinner",
    "from:(ruben OR 김민수)": "Lookalike Chinese",
    "from:me": "Outgoing",
    "to:dan@post.example": "Outgoing",
    "-to:me": "Outgoing",
    "cc:cleo": "Dinner",
    "to:cleo@post.example": "",
    "bcc:eve@post.example": "Outgoing",
    "invoice": "Invoice Dinner",
    "subject:invoice": "Invoice",
    "body:invoice": "Dinner",
    "filename:march-statement.pdf": "Invoice",
    "list:weekly.news.example": "Digest",
    f"rfc822msgid:{QUESTION.message_id}": "Outing",
    "in:inbox lease": "Lease",
    "in:archive lease": "Decoy",
    "lease -in:inbox": "Decoy",
    "in:work": "Invoice",
    'in:"会议 & R&D"': "Nested",
    "in:sent": "Outgoing",
    "in:spam": "Junk",
    "lease (in:trash OR in:inbox)": "Binned Lease",
    "in:anywhere lease": "Lease Decoy Junk Binned",
    'label:"My home"': "Lease",
    "label:my-home": "Lease",
    "is:starred": "Dinner",
    "in:starred": "Dinner",
    "is:read lease": "Decoy",
    "has:attachment": "Invoice",
    "before:2024/03/02": "Evening",
    "after:2024-03-02 before:2024-03-03": "Midnight",
    "timed -after:2024-03-02": "Evening",
    "newer_than:7d": "Recent",
    "older_than:1w timed": "Evening Midnight",
    "larger:100K": "Digest",
    "smaller:100K (filler OR table)": "Dinner",
}


@pytest.mark.parametrize(("query", "subjects"), QUERIES.items())
def test_a_query_finds_exactly_its_messages(mail, query, subjects):
    assert sorted(mail.find(query)) == sorted(subjects.split())
    assert search(mail, query, limit=1)["total"] == len(subjects.split())


def test_an_empty_query_matches_all_but_spam_and_trash(mail):
    assert set(mail.find("")) == {letter.subject for letter in LETTERS} - {"Junk", "Binned"}


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("form:ben", "from:"),
        ("is:unred", "is:unread"),
        ("has:attachments", "has:attachment"),
        ("-in:Archiv", "mail_folders"),
        ("after:03/01/2024", "year first"),
        ("newer_than:week", "7d"),
        ("larger:big", "5M"),
        ("from: ben", "no space"),
    ],
)
def test_a_mistaken_operator_is_refused_with_the_right_form(mail, query, hint):
    assert hint in mail.client.refusal("mail_search", query=query)


PIECES = [
    "lease",
    "会",
    "-",
    "*",
    '"',
    "(",
    ")",
    "{",
    " ",
    " OR ",
    "NEAR",
    "^",
    ":",
    "'",
    "\0",
    "%",
]
PIECES += ["from:", "in:", "subject:", "is:unread", "in:anywhere", "after:2024", "rfc822msgid:"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(query=st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_query_is_answered_or_explained(mail, query):
    reply = mail.client.attempt("mail_search", query=query, limit=100, find=query[:3])
    if reply.refused:
        assert "sql" not in reply.text.lower()
    else:
        assert reply.data["total"] == len(reply.data["messages"])


def test_a_row_says_who_when_and_where(mail):
    page = search(mail, "POL-358")
    assert page["messages"] == [
        {
            "id": mail.id("Lease"),
            "date": "2025-06-01T12:00:00+02:00",
            "from": "Ana Lopez <ana@post.example>",
            "subject": "Lease",
            "snippet": "The lease renewal is policy POL-358.",
            "folder": "INBOX",
            "labels": [mail.server.name("Labels/My home")],
            "unread": True,
        }
    ]
    assert "untrusted" in page
    assert "notice" not in page


def test_own_mail_shows_its_recipients_and_files_their_names(mail):
    assert mail.rows("in:sent")[0]["to"] == ["dan@post.example"]
    assert mail.rows("has:attachment")[0]["attachments"] == ["march-statement.pdf"]


def test_a_snippet_shows_the_match_however_deep_it_lies(mail):
    assert "The kiln opens" in mail.rows("kiln")[0]["snippet"]


@pytest.mark.parametrize(
    ("query", "sort", "order"),
    [
        ("timed", "newest", ["Recent", "Midnight", "Evening"]),
        ("timed", "oldest", ["Evening", "Midnight", "Recent"]),
        ("lighthouse", "relevance", ["Lighthouse", "Outing"]),
        ("kiln OR filename:pdf OR koln", "size", ["Digest", "Invoice", "German"]),
    ],
)
def test_hits_come_in_the_order_asked(mail, query, sort, order):
    assert mail.find(query, sort=sort) == order


def test_threads_gives_a_row_a_conversation(mail):
    page = search(mail, "hike", threads=True)
    assert page["total"] == 1
    assert [(row["subject"], row["thread_size"]) for row in page["messages"]] == [("Re: Outing", 2)]


def test_a_preview_goes_on_where_mail_read_takes_over(mail):
    (row,) = mail.rows("POL-358", preview=18)
    rest = mail.read("Lease", offset=row["next_offset"])["body"]
    assert len(row["preview"]) <= 18
    assert row["preview"] + rest == mail.read("Lease")["body"]


def test_find_gives_passages_with_their_place(mail):
    (passage,) = mail.rows("list:weekly", find="kiln")[0]["passages"]
    assert "The kiln opens on Monday." in passage["text"]
    assert "kiln" in mail.read("Digest", offset=passage["offset"], max_chars=500)["body"]


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("prize", "in:anywhere"),
        ("lease zqnothing", "Nothing matches zqnothing"),
        ("lighthuose", "lighthouse"),
        ("kiln lease", "kiln (1)"),
        ("明天会议", "(明天 会议) (1)"),
        ("from:ru@shop.example.net", "(from:ru from:@shop.example.net) (1)"),
    ],
)
def test_no_hits_comes_with_help(mail, query, hint):
    page = search(mail, query)
    assert (page["total"], page["messages"]) == (0, [])
    assert hint in page["help"]


def test_the_command_line_gives_the_same_answer(mail):
    as_json = mail.home.run("mail", "search", "timed", "--json")
    assert json.loads(as_json.stdout)["messages"] == mail.rows("timed")
    table = mail.home.run("mail", "search", "POL-358").stdout
    assert all(part in table for part in ("Lease", "Ana Lopez", mail.id("Lease"), "1 found"))


def test_a_domain_is_found_in_unicode_though_it_came_in_punycode(stage):
    mail = stage([Letter("Order", sender="Shop <info@xn--bcher-kva.example>"), Letter("Other")])
    for query in (
        "from:info@bücher.example",
        "from:bücher",
        "info@bücher.example",
        "from:xn--bcher",
    ):
        assert mail.find(query) == ["Order"], query
