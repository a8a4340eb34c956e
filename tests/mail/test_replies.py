"""mail_reply and mail_forward."""

from protonkit.kit import mime
from protonkit.kit.html import to_text
from support.mail import ALIAS, ME, Letter, every_provider
from support.mail.drafting import PICTURE, drafted, files_in, illustrated, people, text_of

ANA, BEN, CLEO = "ana@post.example", "ben@post.example", "cleo@post.example"
BCC = "Bcc: hidden@post.example"
PAGE = """<html><head><style>.aside{display:none}</style></head><body><p>zqshown</p>
<p class="aside">zqhidden</p></blockquote><img src="cid:logo@post.example"></body></html>"""
OFFER = Letter("Offer", source=illustrated("Offer", PAGE))


def ready(stage, *letters, **options):
    identities = [f"Me <{ME}>", f"Shop me <{ALIAS}>"]
    return stage(letters, allow=["draft"], account={"identities": identities}, **options)


def mixed(subject, *parts):
    head = f"From: {ANA}\r\nTo: {ME}\r\nSubject: {subject}\r\nMessage-ID: <m@post.example>\r\n"
    head += "Date: Sun, 01 Jun 2025 10:00:00 +0000\r\nContent-Type: multipart/mixed; boundary=b\r\n"
    source = b"\r\n--b\r\n".join([head.encode(), *parts]) + b"\r\n--b--\r\n"
    return Letter(subject, source=source, keep_mime=True)


def appended(mail):
    """The newest draft's own bytes."""
    with mail.witness.connect() as imap:
        imap.select_folder(mail.server.name("Drafts"), readonly=True)
        uid = max(imap.search())
        return imap.fetch([uid], ["BODY.PEEK[]"])[uid][b"BODY[]"]


@every_provider
def test_a_reply_is_threaded_or_says_that_proton_drops_it(stage, provider):
    first = Letter("Plan")
    second = Letter("RE: Plan", "Second", answers=first)
    mail = ready(stage, first, second)
    result, draft = drafted(mail, "mail_reply", id=mail.id("RE: Plan"), body="Yes")
    assert (result["subject"], result["to"]) == ("RE: Plan", [f"Ana Lopez <{ANA}>"])
    assert (f"<{result['in_reply_to']}>", text_of(draft)) == (second.message_id, "Yes")
    if provider == "proton":
        assert "Proton drops the threading" in result["notice"]
    else:
        assert "notice" not in result
        _, draft = drafted(mail, "mail_draft", id=result["id"], body="No")
        assert draft["In-Reply-To"].strip() == second.message_id
        assert draft["References"].split() == [first.message_id, second.message_id]


def test_threading_is_written_without_the_ids_that_bridge_adds(stage):
    chain = [f"<{number}@post.example>" for number in range(150)]
    letter = Letter("Long", headers=["References: " + "\r\n ".join(chain)])
    mail = ready(stage, letter, engine="standin")
    account, received = mail.server.model(), []
    append = account.append
    account.append = lambda box, raw, *more: received.append(raw) or append(box, raw, *more)
    mail.client.call("mail_reply", id=mail.id("Long"), body="Yes")
    written = mime.parse(received[0])
    assert written.header("References").split() == [*chain[-99:], letter.message_id]
    assert written.header("In-Reply-To") == letter.message_id


@every_provider
def test_reply_all_leaves_out_each_of_my_addresses_repeats_and_bcc(stage):
    headers = [f"Cc: {CLEO}, BEN@post.example, me+tag@example.test, nobody", BCC]
    mail = ready(stage, Letter("Picnic", to=f"{ALIAS}, {BEN}, {ANA}", headers=headers))
    arguments = {"id": mail.id("Picnic"), "reply_all": True, "bcc": ["own@post.example"]}
    result, draft = drafted(mail, "mail_reply", **arguments)
    got = [people(draft, field) for field in ("From", "To", "Cc", "Bcc")]
    assert got == [[ALIAS], [ANA], [BEN, CLEO], ["own@post.example"]]
    assert result["from"] == f"Shop me <{ALIAS}>" and "nobody" in result["notice"]


@every_provider
def test_a_reply_to_on_another_domain_is_followed_and_flagged(stage):
    near = Letter("Near", headers=["Reply-To: desk+AbC@post.example"])
    mail = ready(stage, near, Letter("Far", headers=["Reply-To: ana@evilpost.example"]))
    result = mail.client.call("mail_reply", id=mail.id("Near"))
    assert result["to"] == ["desk+AbC@post.example"] and "domain" not in result.get("notice", "")
    result = mail.client.call("mail_reply", id=mail.id("Far"))
    assert result["to"] == ["ana@evilpost.example"] and "another domain" in result["notice"]


@every_provider
def test_a_reply_to_my_sent_mail_goes_to_its_recipients_from_the_same_address(stage):
    sent = Letter(
        "Nudge", sender=ALIAS, to=f"{BEN}, {ME}", headers=[f"Cc: {CLEO}", BCC], folder="Sent"
    )
    mail = ready(stage, sent, Letter("Filed", sender=ME, to=BEN, folder="Archive"))
    _, draft = drafted(mail, "mail_reply", id=mail.id("Nudge"), body="Any news?", reply_all=True)
    got = [people(draft, field) for field in ("From", "To", "Cc", "Bcc")]
    assert got == [[ALIAS], [BEN], [CLEO], []]
    assert mail.client.call("mail_reply", id=mail.id("Filed"))["to"] == [BEN]


@every_provider
def test_mail_that_only_claims_to_be_mine_gets_no_reply_to_its_recipients(stage):
    headers = ["Received: from evil.example by mx.example.test"]
    mail = ready(stage, Letter("Forged", sender=ME, to="thief@evil.example", headers=headers))
    with mail.unchanged():
        assert "nobody" in mail.client.refusal("mail_reply", id=mail.id("Forged"), reply_all=True)
    assert mail.client.call("mail_reply", id=mail.id("Forged"), to=[BEN])["to"] == [BEN]


def test_an_alias_that_the_config_lacks_is_pointed_out_and_not_copied(stage):
    alias = "shopping@example.test"
    mail = ready(stage, Letter("Order", to=alias, headers=[f"Delivered-To: {alias}"]))
    result = mail.client.call("mail_reply", id=mail.id("Order"), reply_all=True)
    assert "cc" not in result and f"{alias}, which is not a configured" in result["notice"]


@every_provider
def test_a_plain_quote_is_whole_and_brings_no_attachment(stage):
    long = "\n".join(f"line {number} é" for number in range(8000))
    mail = ready(stage, Letter("Long", f"{long}\n\n> older", files={"a.pdf": b"a"}))
    _, draft = drafted(mail, "mail_reply", id=mail.id("Long"), body="Read", quote=True)
    note, _, head, *quote = text_of(draft).splitlines()
    assert note == "Read" and head.startswith("On Sun, 01 Jun 2025") and ANA in head
    assert quote == [*(f"> {line}" for line in long.split("\n")), ">", "> > older"]
    assert (files_in(draft), text_of(draft, "html")) == ({}, None)


@every_provider
def test_an_html_quote_keeps_its_pictures_and_what_it_hides_and_escapes_the_note(stage):
    mail = ready(stage, OFFER)
    _, draft = drafted(mail, "mail_reply", id=mail.id("Offer"), body="a <b> & c", quote=True)
    html = text_of(draft, "html")
    shown = to_text(html).text
    assert "a <b> & c" in shown and "zqshown" in shown
    assert "zqhidden" in html and "zqhidden" not in shown + (text_of(draft) or "")
    assert html.count("</blockquote>") == 1 and html.rstrip().endswith("</blockquote>")
    assert files_in(draft) == {"logo.png": PICTURE}


@every_provider
def test_a_forward_has_the_exact_files_and_no_private_header(stage):
    files = {"März.pdf": bytes(range(256)), "notes.txt": b"caf\xe9\nline\r\n"}
    headers = [BCC, f"Cc: {CLEO}", "X-Pm-Origin: zqinternal"]
    letter = Letter(
        "Papers", "zqbody", sender=ME, to=BEN, headers=headers, files=files, folder="Sent"
    )
    mail = ready(stage, letter)
    result, draft = drafted(mail, "mail_forward", id=mail.id("Papers"), to=[ANA], body="For you")
    text = text_of(draft)
    assert text.startswith("For you\n\n---") and text.endswith(f"Cc: {CLEO}\n\nzqbody\n")
    assert (files_in(draft), text_of(draft, "html")) == (files, None)
    assert (draft["Subject"], draft["In-Reply-To"]) == ("Fwd: Papers", None)
    assert b"hidden@" not in appended(mail) and b"zqinternal" not in appended(mail)
    assert "zqbody" not in str(result) and not list(mail.home.saved.iterdir())
    assert mail.client.call("mail_forward", id=result["id"])["subject"] == "Fwd: Papers"


@every_provider
def test_a_forward_of_html_keeps_styles_and_pictures_and_escapes_headers(stage):
    subject = "<i>Offer"
    mail = ready(stage, Letter(subject, source=illustrated(subject, PAGE)))
    result, draft = drafted(mail, "mail_forward", id=mail.id(subject))
    shown = to_text(text_of(draft, "html")).text
    assert f"Subject: {subject}" in shown and "zqshown" in shown and "zqhidden" not in shown
    assert files_in(draft) == {"logo.png": PICTURE, "terms.pdf": b"%PDF terms"}
    assert "hidden text" in result["notice"]


@every_provider
def test_a_forward_keeps_every_stretch_of_text_and_each_files_type(stage):
    inner = b"Subject:   odd\r\n\tfolding\r\nFrom: a@post.example\r\n\r\nSigned \xe9\r\n"
    unix = b"Subject: unix\n\nline\n"
    letter = mixed(
        "Parts",
        b"Content-Type: text/html\r\n\r\n<p>zqfirst</p>",
        b"Content-Type: text/plain\r\n\r\nzqfooter <list>",
        b"Content-Type: text/calendar; method=REQUEST; charset=iso-8859-1\r\n\r\nBEGIN:\xe9",
        b"Content-Type: message/rfc822; name=inner.eml\r\n\r\n" + inner,
    )
    mail = ready(stage, letter)
    (mail.home.saved / "unix.eml").write_bytes(unix)
    mail.client.call("mail_forward", id=mail.id("Parts"), attachments=[{"path": "unix.eml"}])
    draft = mime.parse(appended(mail))
    assert "zqfirst" in draft.body and "zqfooter <list>" in draft.body
    assert [(file.type, file.data()) for file in draft.attachments] == [
        ("text/calendar", b"BEGIN:\xe9"),
        ("message/rfc822", inner),
        ("application/octet-stream", unix),
    ]
    calendar = draft.attachments[0]
    assert (calendar.parameters["method"], calendar.charset) == ("REQUEST", "iso-8859-1")


def test_an_original_that_is_too_large_is_refused_and_never_cut(stage):
    many = Letter("Many", files={f"{number}.txt": b"x" for number in range(101)})
    mail = ready(stage, Letter("Huge", "a long line of words\n" * 101_000), many)
    with mail.unchanged():
        assert "never cut" in mail.client.refusal("mail_forward", id=mail.id("Huge"))
        assert "never cut" in mail.client.refusal("mail_reply", id=mail.id("Huge"), quote=True)
        assert "100 attachments" in mail.client.refusal("mail_forward", id=mail.id("Many"))
    assert mail.client.call("mail_reply", id=mail.id("Huge"), body="Too long")["id"]


def test_a_reply_without_a_quote_does_not_download_the_originals_files(stage):
    mail = stage([Letter("Film", files={"a.bin": bytes(500_000)})], allow=["draft"], relayed=True)
    earlier = mail.relay.passed
    assert mail.client.call("mail_reply", id=mail.id("Film"), body="Nice")["subject"] == "Re: Film"
    assert mail.relay.passed - earlier < 50_000


def test_a_long_thread_keeps_its_newest_100_references(stage):
    ids = [f"<{number}@post.example>" for number in range(150)]
    letter = Letter("Long", headers=["References: " + "\r\n ".join(ids)])
    mail = ready(stage, letter, provider="gmail")
    _, draft = drafted(mail, "mail_reply", id=mail.id("Long"), body="Still here")
    assert draft["References"].split() == [*ids[-99:], letter.message_id]


def test_a_draft_or_a_message_without_an_id_gets_no_reply(stage):
    nameless = Letter("Old", source=f"From: {ANA}\r\nSubject: Old\r\n\r\nHello\r\n".encode())
    mail = ready(stage, nameless, Letter("Mine", sender=ME, folder="Drafts"), provider="gmail")
    with mail.unchanged():
        assert "Message-ID" in mail.client.refusal("mail_reply", id=mail.id("Old"))
        assert "is a draft" in mail.client.refusal("mail_reply", id=mail.id("Mine"))


def test_an_attachment_that_arrived_damaged_is_named_wherever_it_is_passed_on(stage):
    head = (
        b"Content-Type: application/pdf; name=%b.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n"
    )
    bodies = {b"whole": b"JVBE\r\nRi0=", b"short": b"JVBERi0xL", b"garbled": b"JVBE!!!!Ri0="}
    letter = mixed("Scans", *(head % name + body for name, body in bodies.items()))
    mail = stage([letter], allow=["draft", "save"])
    scans = mail.id("Scans")
    for tool, arguments in ("mail_forward", {"id": scans}), ("mail_save", {"query": "in:inbox"}):
        notice = mail.client.call(tool, **arguments)["notice"]
        assert [name for name in bodies if name.decode() in notice] == [b"short", b"garbled"]
    source = {"id": scans, "index": 2}
    assert "short.pdf" in mail.client.call("mail_draft", attachments=[source])["notice"]
    assert "short.pdf" in mail.client.call("mail_save", **source)["notice"]
    assert mime.parse(letter.source.partition(b"Ri0=")[0]).attachments[0].damaged
