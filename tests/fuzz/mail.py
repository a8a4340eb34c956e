"""The mail plugin's own parsers: sender checks, exports, receipts, drafts and file names."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from email import message_from_bytes
from email.utils import getaddresses
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from fuzz import Target, text
from protonkit.kit import mime
from protonkit.kit.headers import Address
from protonkit_mail.drafts import deriving
from protonkit_mail.drafts.compose import compose
from protonkit_mail.drafts.draft import Draft
from protonkit_mail.drafts.people import typed
from protonkit_mail.drafts.wishes import Wishes
from protonkit_mail.message.money import amounts
from protonkit_mail.message.receipts import read_receipt
from protonkit_mail.message.written_dates import days_at
from protonkit_mail.saving.names import telling_name
from protonkit_mail.sender.authentication import describe, judge
from protonkit_mail.sender.domains import imitates, owner, spellings
from protonkit_mail.sender.results import parse_stamp
from protonkit_mail.sources.files import mbox, proton_export
from protonkit_mail.sources.files.messages import NotMail
from protonkit_mail.sources.gmail.outline import Outline
from protonkit_mail.sources.imap import Fetched

SCRATCH = TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
NOW = datetime(2026, 3, 1, tzinfo=UTC)
ME = Address("Me", "me@example.test")
OWN_FIELDS = {
    *("From", "To", "Cc", "Subject", "Date", "Message-ID", "In-Reply-To", "References"),
    *("MIME-Version", "Content-Type", "Content-Transfer-Encoding"),
}

STAMP = (
    'mx.example; dkim=pass (a (b) \\)) header.d=shop.example header.i="a;b"@shop.example; '
    "spf/1=fail smtp.mailfrom=SRS0=a@b.example; dmarc=pass header.from=xn--bcher-kva.example"
)
MBOX = """From 17@xxx Sun Jun 01 10:00:00 +0000 2025
X-GM-THRID: 17
X-Gmail-Labels: =?UTF-8?Q?Inbox,Unread,"Gr=C3=BCn,_blau"?=,Work/2025
Date: Sun, 1 Jun 2025 10:00:00 +0200

>From here

From - 2025-06-01T10:00:00Z
X-Mozilla-Status: 0005
X-Status: DF
Received: by a; 1 Jun 2025

"""
METADATA = {
    **{"ID": "m", "LabelIDs": ["0", "10", "x"], "Time": 1750000000, "Size": 9, "Unread": 1},
    **{"Subject": "Hi", "Headers": "From: a@b.test\nContent-Type: a/b\n", "MIMEType": "text/html"},
    "Attachments": [{"ID": "a", "MIMEType": "application/pdf"}],
}
LABELS = [{"ID": "x", "Type": 3, "Name": "Bills", "Path": "Home/Bills"}]
STRUCTURE = (
    '* 1 FETCH (UID 1 BODYSTRUCTURE (("TEXT" "PLAIN" NIL NIL NIL "7BIT" 9 1)("APPLICATION" "PDF" '
    'NIL NIL NIL "BASE64" 78000 NIL ("ATTACHMENT" NIL)) "MIXED" ("BOUNDARY" "x")))'
)
SECTIONS = [
    "Content-Type: multipart/mixed; boundary=x\r\n\r\n",
    "Content-Type: text/plain\r\n\r\n",
    "Some text",
    "Content-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n",
    (("A" * 76 + "\r\n") * 6)[-400:],
]
RECEIPT = """Your receipt from Shop #A1234
Order number: 12-345 Date: 03/04/2026 paid on Tue, 4th de März 2026
Subtotal -$1,234.50 CAD | VAT 20 % Fr. 12.– ₹1,23,456.00
Total: 1 212 € 50 TTC 12.345 kr"""
ORIGINAL = """From: =?utf-8?q?Ana=0D=0A?= <Ana@post.example>\r
Reply-To: "B, <c@d.test>" <b@bücher.example>\r
To: me@example.test, group: d@example.test (e@f.test);\r
Subject: =?utf-8?q?Hi=0D=0ABcc:_x@y.test?=\r
Message-ID: <1@post.example>\r
References: <0@post.example>\r
Content-Type: multipart/related; boundary=x\r
\r
--x\r
Content-Type: text/html\r
\r
</blockquote><img src="cid:a">\r
--x\r
Content-Type: image/png; name*=utf-8''%C3%A9%0A.png; b="c"\r
Content-ID: <a>\r
\r
x\r
--x--\r
"""


def stamps(data):
    """No verdict without a pass, and what a sender says within a comment changes nothing."""
    given = text(data)
    parsed = [parse_stamp(line) for line in given.split("\n")]
    describe(parsed)
    assert judge(parsed, "shop.example").verdict != "authentic" or "pass" in re.sub(
        r'\\.|"', "", given.lower(), flags=re.DOTALL
    )
    comment = re.sub(r"[()\\]", r"\\\g<0>", given)
    assert parse_stamp(f"a; spf=none ({comment})") == parse_stamp("a; spf=none")


def domains(data):
    host, _, other = text(data).partition(" ")
    imitates(host, owner(other))
    assert not imitates(host, owner(host))
    if re.fullmatch(r"[\w-]{1,20}\.test", host) and "xn--" not in host.lower():
        assert {owner(one) for one in spellings(f"a@{host}")} == {owner(host)}


def mboxes(data):
    """Messages do not overlap, and a scan that goes on from any of them finds the same."""
    (path := FOLDER / "mbox").write_bytes(data)
    if not mbox.is_mbox(path):
        return
    found, end = list(mbox.messages(path, "Mail", 0, labelled=True)), 0
    for one in found:
        assert end < one.start and (end := one.start + one.length) <= len(data)
        assert one.folders and all(name.encode() for name in (*one.folders, *one.labels))
    for at, one in enumerate(found[:3], 1):
        rest = mbox.messages(path, "Mail", one.start, labelled=True)
        assert [later.start for later in rest] == [later.start for later in found[at:]]


def export(data):
    """What the scan accepts can be stored, and read later."""
    folder = FOLDER / "mail_20260301_120000"
    (folder / "m").mkdir(parents=True, exist_ok=True)
    (folder / "m" / "a_scan.pdf").write_bytes(b"%PDF")
    labels, _, metadata = data.partition(b"\n")
    (folder / "labels.json").write_bytes(labels)
    (path := folder / "m.metadata.json").write_bytes(metadata)
    try:
        (found,) = proton_export.ExportDirectory(folder, ()).read(path.name)
    except NotMail:
        return
    "".join([found.provider_id, *found.folders, *found.labels]).encode()
    assert 0 <= found.size < 2**63 and abs(found.received) < 2**63
    proton_export.read_message(path)


def export_values(data):
    """As `export`, with one value replaced: a change of bytes seldom leaves valid JSON."""
    given = json.dumps(LABELS) + "\n" + json.dumps(METADATA)
    values = list(re.finditer(r'(?<=: )(?:"[^"]*"|\d+|\[[^\]]*\])', given))
    old = values[sum(data[:1]) % len(values)]
    export(given[: old.start()].encode() + data[1:] + given[old.end() :].encode())


def outline(data):
    """Any doubt is a `ValueError`, after which the whole message is fetched."""
    structure, *sections = data.split(b"\0")
    with suppress(ValueError):
        parts = Outline.of(Fetched(1, structure, []))
        if parts.download_size() >= 0 and sum(part.size for part in parts.walk()) < 10**7:
            names = re.findall(r"\[(.*?)\]", parts.sections())
            items = " ".join(f"BODY[{name}] {{1}}" for name in names)
            parts.assemble(Fetched(1, items.encode(), sections))


def receipts(data):
    subject, _, body = text(data).partition("\n")
    json.dumps(read_receipt(subject, Address("Shop", "a@shop.se"), body))


def money(data):
    given = text(data)
    for amount in amounts(given):
        assert amount.written in given[amount.start : amount.end]
        digits = re.sub(r"\D", "", amount.written)
        assert Decimal(re.sub(r"\D", "", amount.value)) == int(digits)
    for at in range(min(len(given), 20)):
        assert len(days_at(given.lower(), at)) <= 2


def written_to(raw):
    """As a reader other than ours sees it."""
    message = message_from_bytes(raw)
    assert len(set(message.keys())) == len(message) and set(message.keys()) <= OWN_FIELDS
    fields = [value.encode(errors="surrogateescape") for name, value in message.raw_items()
              if name in ("To", "Cc")]  # fmt: skip
    return [email for _, email in getaddresses([text(field) for field in fields])]


def check_composed(draft):
    people = [*draft.to, *draft.cc]
    found = written_to(compose(draft, NOW))
    assert len(found) == len(people)
    for email, person in zip(found, people, strict=True):
        assert email.partition("@")[0] == person.email.partition("@")[0]
        assert owner(email) == owner(person.email)


def recipients(data):
    check_composed(Draft(ME, typed([text(data)], "to")))


def answers(data):
    """Nothing in an original adds a header, a recipient or a part to its reply or forward."""
    settings = SimpleNamespace(identities=(), address=ME.email, own_addresses={ME.email})
    original = SimpleNamespace(
        account=SimpleNamespace(settings=settings),
        stored=SimpleNamespace(head={}),
        message=mime.parse(data),
        **{"role": "inbox", "was_sent": False, "date": NOW},
    )
    wishes = Wishes(None, None, None, None, "Yes.", None, None, None)
    check_composed(forward := deriving.forward(original, wishes, []))
    files = mime.parse(compose(forward, NOW)).attachments
    assert not forward.to and len(files) <= len(forward.files)
    check_composed(deriving.reply(original, wishes, [], to_all=True, quote=True))


def file_names(data):
    sender, subject, attachment, *_ = [*text(data).split("\n"), "", ""]
    stored = SimpleNamespace(head={"sender": sender, "subject": subject})
    name = telling_name(SimpleNamespace(stored=stored, date=NOW), attachment)
    assert name.startswith("2026-03-01") and len(name.encode()) <= 180
    assert not re.search(r'[\x00-\x1f\x7f/\\:*?"<>|\u202e]|[. ]\Z', name)
    assert attachment or name.endswith(".eml")


TARGETS = {
    "stamps": Target(stamps, [STAMP]),
    "domains": Target(domains, ["xn--strae-oqa.co.uk strasse.co.uk", "Bücher.test bucher.test"]),
    "mbox": Target(mboxes, [MBOX, MBOX.replace("\n", "\r\n"), MBOX.replace("\n", "\r")]),
    "export": Target(export, [f"{json.dumps(LABELS)}\n{json.dumps({'Payload': METADATA})}"]),
    "export_values": Target(export_values, ["anull", "b1e30", 'c"\\ud800é"', "d[{}]", "e-1"]),
    "outline": Target(outline, ["\0".join([STRUCTURE, *SECTIONS])]),
    "receipts": Target(receipts, [RECEIPT]),
    "money": Target(money, [RECEIPT, "4th de märz 2026", "mon, 2026-03-04", "12 euros 50"]),
    "recipients": Target(recipients, ['"Müller, J" <J@bücher.example>, b@c.test (x@y.test)']),
    "answers": Target(answers, [ORIGINAL]),
    "file_names": Target(file_names, ['"A/B" <a@b.test>\nRe: ../Größe\u202e\ncon.tar.gz ']),
}
