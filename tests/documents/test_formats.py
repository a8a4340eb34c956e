import random
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image

from protonkit.documents import (
    MAX_BYTES,
    Document,
    Protected,
    Reader,
    TooLarge,
    Unreadable,
    Unsupported,
    can_ocr,
    can_read,
)
from protonkit.plugin import Unavailable
from support import documents as make

WORDS = "Grüße from the café"
FILES = {
    "pdf": make.pdf(WORDS),
    "docx": make.docx(WORDS),
    "xlsx": make.xlsx(WORDS),
    "pptx": make.pptx(WORDS),
    "odt": make.odt(WORDS),
    "ods": make.ods(WORDS),
    "rtf": make.rtf(WORDS),
    "html": f"<!doctype html><style>p {{}}</style><p>{WORDS}".encode(),
    "txt": WORDS.encode(),
}
LETTER = "Dear tenant\nThe boiler will be replaced on Monday\nPlease leave the cellar door open"
needs_ocr = pytest.mark.skipif(not can_ocr(), reason="tesseract is not installed")


def mail(body, **attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.test", "Überweisung"
    message.set_content(body)
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return bytes(message)


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("name", ["file.{}", "no ending", "misnamed.doc"])
def test_a_file_is_read_by_its_content_whatever_its_name(reader, kind, name):
    text = reader.extract(FILES[kind], name.format(kind)).text

    assert WORDS in text
    assert "<" not in text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1251"])
def test_text_is_the_same_in_any_encoding(reader, encoding):
    text = "Добрый день!\nВысылаю вам договор аренды квартиры на следующий год.\n"

    assert reader.extract(text.replace("\n", "\r\n").encode(encoding), "a.txt").text == text


def test_markup_in_a_file_named_as_text_stays(reader):
    assert reader.extract(b"<table><id>7</id></table>", "a.xml").text == "<table><id>7</id></table>"


@pytest.mark.parametrize(
    ("file", "part", "xml"),
    [
        ("xlsx", "xl/comments1.xml", "<comment><text><r><t>Too </t></r><r><t>high</t></r></text>"),
        ("xlsx", "xl/drawings/drawing1.xml", "<a:p><a:t>Too</a:t></a:p><a:p><a:t>high</a:t></a:p>"),
        ("pptx", "ppt/comments/comment1.xml", "<p:cm><p:text>Too high</p:text></p:cm>"),
        ("docx", "word/comments.xml", "<w:p><w:t>Too</w:t><w:tab/><w:t>high</w:t></w:p>"),
    ],
)
def test_comments_and_text_boxes_are_read(reader, file, part, xml):
    with zipfile.ZipFile(buffer := BytesIO(FILES[file]), "a") as package:
        package.writestr(part, xml)

    assert ": Too high]" in reader.extract(buffer.getvalue(), "a").text


def test_a_labelled_charset_is_believed(reader):
    assert reader.extract("żółć".encode("cp1250"), "a", "text/csv; charset=cp1250").text == "żółć"


def test_a_pdf_keeps_its_pages_through_an_index(reader):
    document = reader.extract(make.pdf("one", "", "three"), "a.pdf")

    assert Document.load(document.dump()) == document
    assert document.pages == ["one", "", "three"]
    assert document.page_at(document.text.index("three")) == 3
    assert document.scans == 0


def test_a_word_broken_over_lines_is_mended_and_a_compound_is_kept(reader):
    page = "the agree-\nment is well-\nknown and well-known in North-\nAmerica"

    text = reader.extract(make.pdf(page), "a.pdf").text

    assert text == "the agreement is well-known and well-known in North-America"


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        ("/Subtype/Widget/FT/Tx/T(Income)/V(51200)", "[Income: 51200]"),
        ("/Subtype/Text/Contents(Ask about this)", "[Note: Ask about this]"),
    ],
)
def test_what_was_typed_onto_a_pdf_is_read(reader, annotation, shown):
    form = make.pdf("Tax return", annotation=f"/Type/Annot/Rect[9 9 99 29]{annotation}")

    assert shown in reader.extract(form, "a.pdf").text


def test_formatting_does_not_split_a_word(reader):
    assert reader.extract(make.docx("lease_", "agree", "ment *1"), "a").text == "lease_agreement *1"


def test_an_empty_cell_keeps_its_column(reader):
    assert "Rent |  | 42.5" in reader.extract(make.xlsx("Rent"), "a.xlsx").text


@pytest.mark.parametrize(
    "file",
    [
        make.docx("Hi", header="IBAN 42"),
        make.odt("Hi", "IBAN<text:s/>42"),
        make.rtf("Hi", "IBAN 42"),
    ],
    ids=["docx", "odt", "rtf"],
)
def test_a_letterhead_is_read(reader, file):
    assert "IBAN 42" in reader.extract(file, "letter").text


def test_attached_mail_is_read_with_its_own_attachments(reader):
    raw = mail("See these.", good=make.pdf("Deposit 900"), bad=b"%PDF-1.4 junk")

    text = reader.extract(raw, "Re: report.pdf", "message/rfc822").text

    assert "Subject: Überweisung" in text
    assert "[attachment: good]\nDeposit 900" in text
    assert "[attachment: bad]\n[It is damaged.]" in text


def test_an_invitation_is_read_without_the_key_to_its_event(reader):
    invitation = b"BEGIN:VEVENT\r\nX-PM-SESSION-KEY:c2Vj\r\n cmV0\r\nSUMMARY:Tea\r\n"

    assert reader.extract(invitation, "invite.ics").text == "BEGIN:VEVENT\nSUMMARY:Tea\n"


def encrypted_docx(password):
    # The library writes a package of under 4 kB wrongly.
    padded = make.docx(WORDS, header=random.Random(1).randbytes(5000).hex())
    OOXMLFile(BytesIO(padded)).encrypt(password, locked := BytesIO())
    return locked.getvalue()


@pytest.mark.parametrize("lock", [lambda word: make.pdf(WORDS, password=word), encrypted_docx])
def test_only_the_right_password_opens_a_protected_file(reader, lock):
    file = lock("sesame")

    with pytest.raises(Protected, match="pass `password`"):
        reader.extract(file, "a")
    with pytest.raises(Protected, match="does not open"):
        reader.extract(file, "a", password="barley")
    assert WORDS in reader.extract(file, "a", password="sesame").text


def test_a_pdf_that_only_restricts_printing_opens_with_any_password(reader):
    assert reader.extract(make.pdf(WORDS, password=""), "a", password="needless").text == WORDS


def test_scanned_pages_are_counted_until_they_are_read(reader):
    document = reader.extract(make.pdf("Cover", make.scan(LETTER)), "a.pdf")

    assert (document.pages, document.unread) == (["Cover", ""], (2,))


@needs_ocr
def test_ocr_puts_a_scan_s_text_on_its_page(reader):
    document = reader.extract(make.pdf("Cover", make.scan(LETTER)), "a.pdf", ocr=True)

    assert document.page_at(document.text.index("boiler")) == 2
    assert (document.scans, document.recognized) == (0, (2,))


@needs_ocr
def test_ocr_reads_a_photograph_taken_sideways_and_each_page_of_a_fax(reader):
    turned = Image.Exif()
    turned[0x0112] = 6
    photo = make.picture(make.scan(LETTER).rotate(90, expand=True), "JPEG", exif=turned)
    fax = make.picture(make.scan("Cover"), "TIFF", save_all=True, append_images=[make.scan(LETTER)])

    assert "boiler" in reader.extract(photo, "a.jpg", ocr=True).text
    assert "boiler" in reader.extract(fax, "a.tif", ocr=True).pages[1]


@needs_ocr
def test_a_language_that_tesseract_lacks_is_not_the_file_s_fault():
    with pytest.raises(Unavailable, match="'klingon'"):
        Reader(languages=("klingon",)).extract(make.pdf(make.scan(LETTER)), "a.pdf", ocr=True)


@pytest.mark.parametrize(
    ("name", "data", "error", "words"),
    [
        ("a.pdf", b"%PDF-1.7\nnothing more", Unreadable, "damaged"),
        ("a.pdf", b"Not found", Unreadable, "not the PDF"),
        ("a.docx", FILES["docx"][:200], Unreadable, "damaged"),
        ("a.zip", make.package({"a.txt": "a"}), Unsupported, "Archives"),
        ("a.mp3", b"ID3\x04\0\0\0", Unsupported, "no reader"),
        ("a.jpg", b"\0\0\0\x18ftypheic\0\0\0\0", Unsupported, "HEIC.*JPEG"),
    ],
    ids=["junk", "misnamed", "cut short", "archive", "sound", "heic"],
)
def test_a_file_that_cannot_be_read_says_why(reader, name, data, error, words):
    with pytest.raises(error, match=words):
        reader.extract(data, name)


def test_a_huge_file_is_refused(reader):
    with pytest.raises(TooLarge, match="100 MB"):
        reader.extract(bytes(MAX_BYTES + 1), "a.txt")


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(reader):
    with pytest.raises(TooLarge):
        reader.extract(make.docx("a" * (150 << 20)), "a.docx")


def test_a_picture_of_too_many_pixels_is_refused(reader):
    header = b"BM" + struct.pack("<I4xIIiiHH24x", 0, 54, 40, 16_000, 16_000, 1, 24)

    with pytest.raises(TooLarge, match="250,000,000 pixels"):
        reader.extract(header, "a.bmp")


def test_pages_past_the_limit_are_marked_as_cut(reader):
    document = reader.extract(make.pdf(*[b""] * 10_001), "a.pdf")

    assert (len(document.pages), document.cut) == (10_000, True)


def test_mail_nested_too_deep_says_what_was_left_out(reader):
    message = mail("Innermost")
    for _ in range(6):
        message = mail("See inside", **{"inner.eml": message})

    text = reader.extract(message, "a.eml").text

    assert "nested too deep" in text
    assert "Innermost" not in text


def test_text_past_the_limit_is_marked_as_cut(reader):
    document = reader.extract(b"line of a log\n" * 400_000, "a.log")

    assert (len(document.text), document.cut) == (5_000_000, True)


def test_an_endless_file_costs_one_error_and_the_next_file_is_read():
    reader = Reader(seconds=1)

    with pytest.raises(Unreadable, match=r"after 1 seconds|too much memory"):
        reader.extract(make.endless_pdf(), "a.pdf")
    assert reader.extract(b"next", "a.txt").text == "next"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 2000), st.binary(max_size=8), st.booleans())
def test_a_corrupted_file_gives_text_or_a_clear_error(reader, kind, at, junk, cut_short):
    file = FILES[kind]
    at %= len(file)
    try:
        text = reader.extract(file[:at] + junk + (b"" if cut_short else file[at + 4 :]), kind).text
    except Unreadable as error:
        assert error.fix
    else:
        assert "\0" not in text


def test_threads_each_get_their_own_file(reader):
    words = [f"file {number}" for number in range(40)]

    with ThreadPoolExecutor(8) as pool:
        texts = pool.map(lambda word: reader.extract(make.pdf(word), "a.pdf").text, words)

    assert list(texts) == words


@pytest.mark.parametrize(
    ("name", "media_type", "worth_it"),
    [
        ("Lease.PDF", "", True),
        ("Invoice 12.03.2026", "application/octet-stream", True),
        ("scan", "image/jpeg", True),
        ("film.mp4", "", False),
        ("backup.7z", "application/octet-stream", False),
        ("signature.asc", "application/pgp-signature", False),
    ],
)
def test_only_what_may_hold_text_is_worth_fetching(name, media_type, worth_it):
    assert can_read(name, media_type) == worth_it


def test_importing_the_reader_loads_no_parser():
    code = "import sys, protonkit.documents; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"PIL", "pypdfium2", "anydoc", "pydantic"} & set(loaded)
