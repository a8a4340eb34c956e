"""Office files read as their own apps would show them, with no data left out."""

import pytest

from protonkit.documents import Request, present
from support import documents as make

SHEET = "xl/worksheets/sheet1.xml"
COMMENT = "<office:annotation><text:p>Too</text:p><text:p>high</text:p></office:annotation>"
BOLD, HIDDEN, DELETED = b"\x35\x08\x01", b"\x3c\x08\x01", b"\x00\x08\x81"
GHOST = (
    '<office:styles><style:style style:name="Ghost" style:family="text">'
    '<style:text-properties text:display="none"/></style:style></office:styles><style:footer>'
)


@pytest.mark.parametrize(
    "file",
    [
        make.changed(make.xlsx("Rent"), SHEET, '<row r="1"', '<row r="1" hidden="1"'),
        make.changed(
            make.xlsx("Rent"),
            SHEET,
            "<sheetData>",
            '<cols><col min="1" max="1" hidden="true"/></cols><sheetData>',
        ),
        make.changed(make.xlsx("Rent"), "xl/workbook.xml", " sheetId", ' state="hidden" sheetId'),
        make.xls("Rent"),
    ],
    ids=["row", "column", "sheet", "xls"],
)
def test_cells_that_are_filtered_or_folded_away_are_read(reader, file):
    assert "Rent" in reader.extract(file, "a").text


@pytest.mark.parametrize(
    "file",
    [
        make.docx("Pay ", "obey me", "now", look="<w:vanish/>"),
        make.changed(
            make.odt('Pay <text:span text:style-name="Ghost">obey me</text:span>now'),
            "styles.xml",
            "<style:footer>",
            GHOST,
        ),
        make.rtf(r"Pay {\f0\v obey me}{\deleted never}now"),
        make.doc("Pay ", "obey me", "now", look=BOLD + HIDDEN),
        make.doc("Pay ", "послушай", "now", look=HIDDEN, encoding="utf-16-le"),
    ],
    ids=["docx", "odt", "rtf", "doc", "doc in UTF-16"],
)
def test_hidden_text_is_left_out_and_the_text_says_so(reader, file):
    assert reader.extract(file, "a").text == "Pay now\n\n[Hidden text was left out.]"


@pytest.mark.parametrize(
    "file",
    [
        make.docx("Pay ", "now", look='<w:vanish w:val="0"/>'),
        make.docx("Pay ", "now", look="<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"),
        make.rtf(r"Pay {\v\v0 now}"),
        make.doc("Pay ", "now", look=BOLD),
        make.doc("Pay ", "never", "now", look=DELETED),
    ],
    ids=["switched off", "once hidden", "rtf", "doc", "doc with a tracked deletion"],
)
def test_text_that_is_not_hidden_stays(reader, file):
    assert reader.extract(file, "a").text == "Pay now"


def test_a_comment_stays_out_of_the_words_beside_it(reader):
    letter, sheet = make.odt(f"The deposit{COMMENT} is due"), make.ods(f"Rent{COMMENT}")

    assert reader.extract(letter, "a").text == "The deposit is due\n\n[comment: Too high]"
    assert "Rent [comment: Too high]" in reader.extract(sheet, "a").text


def test_a_shape_s_words_stay_apart(reader):
    shape = "<draw:custom-shape><svg:title>Title</svg:title><text:p>In</text:p></draw:custom-shape>"

    text = reader.extract(make.odt(f"before{shape}after"), "a").text

    assert text.split() == ["before", "Title", "In", "after"]


def test_a_hyphen_that_must_not_break_is_kept(reader):
    file = make.docx("INV</w:t><w:noBreakHyphen/><w:t>42")

    assert reader.extract(file, "a").text == "INV-42"


@pytest.mark.parametrize(
    "file",
    [
        make.pptx("One", "", "Three"),
        make.changed(make.pptx("One", "", "Three"), "ppt/slides/1.xml", "<sld ", '<sld show="0" '),
        make.odp("One", "", "Three"),
    ],
    ids=["pptx", "skipped slide", "odp"],
)
def test_each_slide_is_a_page(reader, file):
    def ask(**request):
        return present(
            reader, Request(**request), name="a", media_type="", load=lambda: file, cache_key=file
        )

    assert ask(find="three").data["passages"][0]["page"] == 3
    assert (ask(page=1).data["text"], list(ask(page=1).blobs)) == ("[page 1]\nOne\n", [])
