"""mail_save."""

import base64
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from protonkit.host.call import RunningCall
from protonkit.kit import mime
from support.mail import ME, WORK, Letter, every_provider
from support.mail.drafting import illustrated

BYTES = bytes(range(256))
PROGRAM = b"\x7fELF" + BYTES


def on(day):
    return datetime(2025, 1, 1, 12, tzinfo=UTC) + timedelta(days=day)


def saved(mail):
    files = (path for path in mail.home.saved.rglob("*") if path.is_file())
    return {path.relative_to(mail.home.saved).as_posix(): path.read_bytes() for path in files}


def reasons(result):
    return {row.get("name", row["subject"]): row["reason"] for row in result["skipped"]}


@every_provider
def test_an_attachment_is_saved_exactly_and_never_over_another_file(stage):
    mail = stage([Letter("Lease", files={"../März.pdf": BYTES})], allow=["save"])
    one = {"id": mail.id("Lease"), "index": 1}
    first, second = (Path(mail.client.call("mail_save", **one)["path"]) for _ in range(2))
    assert saved(mail) == {first.name: BYTES, second.name: BYTES} and first != second
    assert "already exists" in mail.client.refusal("mail_save", **one, name=first.name)
    assert "from 1 to 1" in mail.client.refusal("mail_save", **one | {"index": 0})


@every_provider
def test_a_whole_message_is_saved_as_the_server_gives_it(stage):
    mail = stage([Letter("Lease: 2/3", files={"a.pdf": BYTES})], allow=["save"])
    mail.client.call("mail_save", id=mail.id("Lease: 2/3"))
    with mail.witness.connect() as imap:
        imap.select_folder("INBOX", readonly=True)
        [fetched] = imap.fetch(imap.search(), ["BODY.PEEK[]"]).values()
    assert saved(mail) == {"2025-06-01 Ana Lopez - Lease_ 2_3.eml": fetched[b"BODY[]"]}
    assert mime.parse(fetched[b"BODY[]"]).attachments[0].data() == BYTES


def test_inline_returns_a_small_file_and_writes_nothing(stage):
    files = {"a.pdf": BYTES, "big.pdf": bytes(6 << 20)}
    mail = stage([Letter("Lease", files=files)], allow=["save"])
    reply = mail.client.attempt("mail_save", id=mail.id("Lease"), index=1, inline=True)
    assert base64.b64decode(reply.blocks[1]["resource"]["blob"]) == BYTES
    assert "5 MB" in mail.client.refusal("mail_save", id=mail.id("Lease"), index=2, inline=True)
    assert saved(mail) == {}


def test_programs_are_refused_by_name_and_by_content_however_they_are_asked_for(stage):
    mail = stage([Letter("Bait", files={"a.exe": b"text", "b.pdf": PROGRAM})], allow=["save"])
    for index in (1, 2):
        for more in ({}, {"name": "fine.pdf"}, {"name": "fine.pdf", "inline": True}):
            refusal = mail.client.refusal("mail_save", id=mail.id("Bait"), index=index, **more)
            assert "program" in refusal
    assert saved(mail) == {}


@every_provider
def test_a_query_saves_under_telling_names_and_lists_what_it_skipped(stage):
    letters = [
        Letter("Bill May", files={"invoice.pdf": b"may", "run.pdf": PROGRAM}, date=on(0)),
        Letter("Bill June", files={"invoice.pdf": b"june", "x.docm": b"x"}, date=on(1)),
        Letter("Bill by text"),
        Letter("Bill drawn", source=illustrated("Bill drawn", '<img src="cid:logo@post.example">')),
        Letter("Bill spam", files={"spam.pdf": b"x"}, folder="Spam"),
        Letter("Other", files={"other.pdf": b"x"}),
    ]
    mail = stage(letters, allow=["save"])
    result = mail.client.call("mail_save", query="subject:bill", name="Taxes/2025")
    assert saved(mail) == {
        "Taxes/2025/2025-01-01 Ana Lopez - Bill May - invoice.pdf": b"may",
        "Taxes/2025/2025-01-02 Ana Lopez - Bill June - invoice.pdf": b"june",
        "Taxes/2025/2025-06-01 ana@post.example - Bill drawn - terms.pdf": b"%PDF terms",
    }
    assert (result["total"], result["saved"], len(result["paths"])) == (4, 3, 3)
    why = reasons(result)
    assert why.keys() == {"run.pdf", "x.docm", "Bill by text"} and "program" in why["run.pdf"]
    assert "logos" in result["notice"] and "next_cursor" not in result


def test_a_query_about_files_saves_only_those_files(stage):
    files = {"Invoice 1.pdf": b"1", "terms.pdf": b"2", "photo.png": b"3"}
    mail = stage([Letter("Order", files=files)], allow=["save"])
    for number, (query, expected) in enumerate(
        [
            ("has:pdf", b"12"),
            ("order filename:invoice filename:pdf", b"1"),
            ("filename:term* OR has:image", b"23"),
            ("order OR filename:png", b"123"),
        ]
    ):
        result = mail.client.call("mail_save", query=query, name=str(number))
        assert b"".join(Path(path).read_bytes() for path in result["paths"]) == expected
        assert len(result.get("skipped", ())) == 3 - len(expected)


def test_repeating_a_query_saves_only_what_is_missing(stage):
    letters = [Letter("Bill", str(n), files={"a.pdf": b"%d" % n}) for n in range(3)]
    mail = stage(letters, allow=["save"])
    paths = mail.client.call("mail_save", query="bill")["paths"]
    Path(paths[-1]).unlink()
    again = mail.client.call("mail_save", query="bill")
    assert again["paths"] == paths[-1:] and "already saved" in reasons(again)["a.pdf"]
    assert sorted(saved(mail).values()) == [b"0", b"1", b"2"]


def test_more_than_fits_one_result_goes_on_by_cursor_with_each_file_once(stage):
    letters = [
        Letter(f"Scans {n}", files={f"{'page ' * 20}{k}.pdf": b"%d %d" % (n, k) for k in range(70)})
        for n in range(3)
    ]
    letters.append(Letter("Scans at work", files={"w.pdf": b"w"}, account=WORK))
    mail = stage(letters, allow=["save"], synced=False)
    mail.sync(documents=False)
    pages = list(mail.client.pages("mail_save", "cursor", query="subject:scans"))
    assert len(pages) > 1 and not any("skipped" in page for page in pages)
    assert sum(len(page["paths"]) for page in pages) == len(set(saved(mail).values())) == 211
    assert "cursor" in mail.client.refusal("mail_save", query="a", cursor=pages[0]["next_cursor"])


def test_a_call_that_is_out_of_time_still_moves_on(stage):
    mail = stage([Letter("Bill", files={"a.pdf": b"a", "b.pdf": b"b"})], allow=["save"])
    (call := RunningCall(mail.client.context)).cancel()
    first = mail.client.dispatcher.call("mail_save", {"query": "bill"}, call).data
    rest = mail.client.call("mail_save", query="bill", cursor=first["next_cursor"])
    assert (first["saved"], rest["saved"], "skipped" in rest) == (1, 1, False)


def test_a_message_that_has_gone_is_skipped_and_the_rest_is_saved(stage):
    letters = [Letter(f"Bill {n}", files={f"{n}.pdf": b"%d" % n}, date=on(n)) for n in range(2)]
    mail = stage(letters, allow=["save"])
    mail.witness.destroy("Bill 0")
    mail.server.settle()
    result = mail.client.call("mail_save", query="bill")
    assert list(saved(mail).values()) == [b"1"] and "no longer" in reasons(result)["0.pdf"]


def test_a_query_on_an_unfinished_index_says_so(stage):
    mail = stage([Letter("Bill", files={"a.pdf": b"a"})], allow=["save"], synced=False)
    result = mail.client.call("mail_save", query="bill")
    assert result["paths"] == [] and "unfinished" in result["notice"]


def test_arguments_that_do_not_go_together_save_nothing(stage):
    mail = stage([Letter("Bill", files={"a.pdf": b"a"})], allow=["save"])
    for arguments in ({}, {"id": mail.id("Bill"), "query": "bill"}, {"query": "a", "inline": True}):
        assert "either" in mail.client.refusal("mail_save", **arguments)
    assert "outside" in mail.client.refusal("mail_save", query="bill", name="../out")
    assert saved(mail) == {}


def test_exported_mail_can_be_saved_but_takes_no_draft(home):
    raw = Letter("Lease", files={"a.pdf": BYTES}).raw()
    (folder := home.root / "export").mkdir()
    (folder / "lease.eml").write_bytes(raw)
    account = {"provider": "files", "address": ME, "path": str(folder)}
    home.configure({"allow": ["save", "draft"], "mail": {"accounts": {"old": account}}})
    home.sync(documents=False)
    client = home.local()
    [hit] = client.rows("mail_search", "messages")
    assert Path(client.call("mail_save", id=hit["id"])["path"]).read_bytes() == raw
    assert Path(client.call("mail_save", query="lease")["paths"][0]).read_bytes() == BYTES
    for tool in ("mail_reply", "mail_forward"):
        assert "exported mail" in client.refusal(tool, id=hit["id"])
    assert "exported mail" in client.refusal("mail_draft", subject="New")


@pytest.mark.parametrize("limit", ["MESSAGES_A_CALL", "BYTES_A_CALL"])
def test_a_call_stops_at_its_share_of_messages_or_bytes(stage, monkeypatch, limit):
    monkeypatch.setattr(f"protonkit_mail.saving.batch.{limit}", 2)
    letters = [Letter(f"Bill {n}", files={"a.pdf": b"%d" % n}, date=on(n)) for n in range(3)]
    pages = stage(letters, allow=["save"]).client.pages("mail_save", "cursor", query="bill")
    assert [page["saved"] for page in pages] == [2, 1]
