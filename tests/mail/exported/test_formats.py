"""Exported mail, in each form that it comes in."""

import codecs
import os
from datetime import UTC, datetime

import pytest

from support.mail import Letter, exports, generated, pdf
from support.mail.exported import FORMS, LEASE, LETTERS, every_form, find, ids, on, rows, use


@every_form
def test_an_export_is_searched_and_read_with_its_folders_and_flags(home, root, form):
    client = use(home, FORMS[form](root, LETTERS))
    assert find(client) == ["Grüße", "Bill", "Re: Lease", "Lease"]
    assert find(client, "in:inbox") == ["Grüße", "Lease"]
    assert find(client, "in:spam") == ["Prize"]
    assert find(client, "from:me") == ["Re: Lease"]
    assert find(client, "in:Bills zqwater") == ["Bill"]
    if form != "eml":
        assert (find(client, "is:unread"), find(client, "is:starred")) == (["Grüße"], ["Lease"])
    if form in ("proton", "takeout"):
        assert find(client, "label:friends") == ["Grüße"]
    known = ids(client)
    assert client.call("mail_read", id=known["Lease"])["body"] == LEASE.body
    assert client.call("mail_thread", id=known["Lease"])["total"] == 2
    assert "zqwater" in client.call("mail_attachment", id=known["Bill"], index=1)["text"]


@pytest.mark.parametrize("form", ["eml", "takeout"])
def test_two_messages_with_one_message_id_stay_two(home, root, form):
    twins = [Letter("Same", body, given_id="<1@post.example>") for body in ("one", "two")]
    assert find(use(home, FORMS[form](root, twins))) == ["Same", "Same"]


def test_results_give_the_exports_date_and_nothing_can_be_changed(home, root):
    client = use(home, exports.proton_export(root, LETTERS), allow=["organize", "draft"])
    files = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    notice = client.call("mail_search")["notice"]
    assert notice == "This is an export of 2026-03-01, so later mail is not in it."
    assert "read" in client.refusal("mail_organize", ids=[ids(client)["Lease"]], action="trash")
    assert files == {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert not any(b"Friends" in path.read_bytes() for path in home.paths.cache.iterdir())


def test_messages_that_the_export_tool_could_not_build_are_put_together(home, root):
    attachment = {"ID": "att==", "Name": "scan.pdf", "MIMEType": "application/pdf"}
    exports.proton_export(root, [Letter("Pieces"), Letter("Locked")], Attachments=[attachment])
    (folder,) = root.iterdir()
    pieces, locked = (folder / exports.proton_id(name) for name in ("Pieces", "Locked"))
    for place in (pieces, locked):
        place.with_name(f"{place.name}.eml").unlink()
        place.mkdir()
    (pieces / "body.txt").write_text("Schöne zqbody", "utf-8")
    (pieces / "att==_scan.pdf").write_bytes(pdf("zqscan"))
    (locked / "body.pgp").write_text("-----BEGIN PGP MESSAGE-----")
    (folder / "cut.metadata.json").write_text('{"Version": 1, "Payl')
    client = use(home, root)
    assert find(client, "schöne zqbody zqscan from:ana") == ["Pieces"]
    assert "no readable text" in client.call("mail_read", id=ids(client)["Locked"])["body"]
    assert "1 file in it could not be read" in client.call("mail_search")["notice"]


@pytest.mark.parametrize(
    ("facts", "is_read"),
    [
        (dict.fromkeys(["Subject", "MIMEType", "Headers", "Attachments", "LabelIDs"]), True),
        ({"Attachments": [{"ID": "a", "MIMEType": None}]}, True),
        ({"Attachments": [{}]}, False),
        ({"Headers": {"From": "ana@post.example"}}, False),
        ({"Time": 1e30}, False),
        ({"Size": 10**30}, False),
        ({"ID": "\ud800"}, False),
    ],
)
def test_odd_metadata_costs_at_most_its_own_message(home, root, facts, is_read):
    exports.proton_export(root, [LEASE], "20260201_120000")
    exports.proton_export(root, [Letter("Odd")], **facts)
    (built,) = root.rglob(f"{exports.proton_id('Odd')}.eml")
    built.unlink()
    built.with_suffix("").mkdir()
    (built.with_suffix("") / "a_scan.pdf").write_bytes(b"%PDF")
    page = use(home, root).call("mail_search")
    assert (page["total"], "1 file in it" in page["notice"]) == (1 + is_read, not is_read)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\r"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: b"\r\n\r\n" + data + b"\r\n\r\n",
        lambda data: data.rstrip(),
    ],
)
def test_an_mbox_reads_alike_however_it_was_saved(home, tmp_path, saved):
    body = "From 10:00 to 11:00\nPlace: here\n>From the top\nFrom Ana\nPS: bye"
    letters = [Letter("One", body, date=on(1)), Letter("Two", date=on(2))]
    data = b"".join(exports.in_mbox(letter.raw()) for letter in letters)
    path = tmp_path / "Saved"
    path.write_bytes(saved(data.replace(b"\n>From 10", b"\nFrom 10")))
    client = use(home, path)
    assert find(client, "in:saved") == ["Two", "One"]
    assert client.call("mail_read", id=ids(client)["One"])["body"] == body


def test_takeout_labels_may_be_translated_encoded_and_quoted(home, tmp_path):
    fields = ['=?UTF-8?Q?Posteingang,Ungelesen,"Gr=C3=BCn,_blau"?=', "Papierkorb,Posteingang"]
    path = tmp_path / "mail.mbox"
    path.write_bytes(
        b"".join(
            exports.in_mbox(letter.raw(), f"X-GM-THRID: {2**60}\r\nX-Gmail-Labels: {field}\r\n")
            for letter, field in zip(LETTERS[3:], fields, strict=True)
        )
    )
    client = use(home, path)
    (row,) = rows(client)
    assert (row["folder"], row["labels"], row["unread"]) == ("INBOX", ["Grün, blau"], True)
    assert client.call("mail_thread", id=row["id"])["total"] == 2


def test_mail_that_thunderbird_has_deleted_stays_deleted(home, root):
    exports.thunderbird(root, [LEASE])
    with (root / "INBOX").open("ab") as stream:
        stream.write(exports.in_mbox(Letter("Gone").raw(), "X-Mozilla-Status: 0009\r\n"))
    assert find(use(home, root), "in:anywhere") == ["Lease"]


def test_worker_processes_index_a_large_mbox_whole(home, root, tmp_path):
    short = [Letter("", source=b"Subject: n%d\r\n\r\n%b\r\n" % (n, b"x " * n)) for n in range(1500)]
    letters, _ = generated(tmp_path / "generated")
    exports.takeout(root, short + letters)
    path = next(root.rglob("*.mbox"))
    assert path.stat().st_size > 2 << 20
    os.utime(path, (1_700_000_000, 1_700_000_000))
    page = use(home, root).call("mail_search", query="in:anywhere")
    assert page["total"] == 1700
    assert "export of 2023-11-1" in page["notice"]


def test_mail_is_found_under_any_name_and_stray_files_are_passed_over(home, root):
    files = {
        "MH/17": LEASE.raw(),
        "Saved/bill.txt": LETTERS[2].raw(),
        "Fresh/new/1750000000.M1.host": LETTERS[3].raw(),
        "page.mht": LETTERS[4].raw(),
        "notes.txt": b"From: me\nTo: do\n",
        ".DS_Store": bytes(100),
        "Wide": exports.in_mbox(LETTERS[1].raw()).decode().encode("utf-16"),
        "Old.mbox.gz": b"\x1f\x8b",
    }
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    client = use(home, root)
    assert [row["folder"] for row in rows(client)] == ["Fresh", "Saved", "MH"]
    assert find(client, "is:unread") == ["Grüße"]
    assert "2 files in it could not be read" in client.call("mail_search")["notice"]


def test_undated_mail_takes_the_date_of_its_envelope_and_never_a_future_one(home, root):
    root.mkdir()
    (root / "Chats").write_bytes(exports.in_mbox(b"Subject: Chat\r\n\r\nhi\r\n"))
    (root / "note.eml").write_bytes(b"Subject: Note\r\n\r\nhi\r\n")
    os.utime(root / "note.eml", (4_000_000_000, 4_000_000_000))
    note, chat = (datetime.fromisoformat(row["date"]) for row in rows(use(home, root)))
    assert chat == on(1)
    assert note <= datetime.now(UTC)


def test_no_message_is_swallowed_by_the_one_before_it(home, root):
    envelopes = [b"ana@post.example Sun Jun  1 10:00:00 2025", b"nobody 2025-06-01T10:00:00Z"]
    root.mkdir()
    (root / "several.eml").write_bytes(
        b"".join(b"From %b\nSubject: %d\n\nhi\n\n" % (line, n) for n, line in enumerate(envelopes))
    )
    assert sorted(find(use(home, root), "in:mail")) == ["0", "1"]


def test_a_date_is_understood_as_programs_write_it(home, root):
    headers = [
        "Date: 2021-03-04T12:00:00Z",
        "Date: 4 Mar 2021",
        "Date: Thu, 04 Mar 2021 12:00:00 +0100 (CET; winter)",
        "Received: from a (b; c)\n\tby d;\n\tThu, 4 Mar 2021 12:00:00 +0000\nDate: soon",
    ]
    root.mkdir()
    for number, header in enumerate(headers):
        (root / f"{number}.eml").write_text(f"{header}\n\nhi")
    assert [row["date"][:7] for row in rows(use(home, root))] == ["2021-03"] * len(headers)


def test_of_a_message_over_100_mib_the_start_is_read_and_nothing_is_saved(home, root):
    root.mkdir()
    with (root / "film.eml").open("wb") as file:
        file.write(b"Subject: Film\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nWatch.\n")
        file.write(b"--b\nContent-Type: video/mp4; name=film.mp4\n\n")
        file.truncate(101 << 20)
    client = use(home, root, allow=["save"])
    read = client.call("mail_read", id=ids(client)["Film"])
    assert read["body"] == "Watch." and "only its start" in read["notice"]
    assert "over 100 MB" in client.refusal("mail_save", id=read["id"], index=1)
