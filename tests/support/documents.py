"""Documents made in code."""

import hashlib
import struct
import zipfile
from io import BytesIO
from itertools import accumulate

from PIL import Image, ImageDraw, ImageFont

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_MARKUP = "http://schemas.openxmlformats.org"
_WORD = f'xmlns:w="{_MARKUP}/wordprocessingml/2006/main"'
_PASSWORD_PAD = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")


def pdf(*pages, password=None, annotation=""):
    """A page is lines of text, a picture to fill it with, or bytes of drawing operators."""
    key, trailer = _encryption(password) if password is not None else (None, "")
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects, kids = [b"", b"", f"<<{annotation}>>".encode()], []

    def stream(data, entries=""):
        if key:
            number = (len(objects) + 1).to_bytes(3, "little")
            data = _rc4(hashlib.md5(key + number + b"\0\0").digest()[:10], data)
        objects.append(f"<<{entries}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream")
        return f"{len(objects)} 0 R"

    for page in pages:
        resources = f"/Font<</F{font}>>"
        if isinstance(page, str):
            lines = "".join(f"({line}) Tj T* " for line in page.splitlines())
            page = f"BT /F 11 Tf 14 TL 50 740 Td {lines}ET".encode("cp1252") if lines else b""
        elif isinstance(page, Image.Image):
            entries = f"/Subtype/Image/Width {page.width}/Height {page.height}/BitsPerComponent 8"
            jpeg = picture(page.convert("L"), "JPEG")
            resources += f"/XObject<</I {stream(jpeg, entries + _GREY_JPEG)}>>"
            page = b"612 0 0 792 0 0 cm /I Do"
        entries = f"/MediaBox[0 0 612 792]/Resources<<{resources}>>/Contents {stream(page)}"
        objects.append(
            f"<</Type/Page/Parent 2 0 R{entries}{'/Annots[3 0 R]' * bool(annotation)}>>".encode()
        )
        kids.append(f"{len(objects)} 0 R")
    form = "/AcroForm<</Fields[3 0 R]>>" * ("Widget" in annotation)
    objects[0] = f"<</Type/Catalog/Pages 2 0 R{form}>>".encode()
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>".encode()
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


_GREY_JPEG = "/ColorSpace/DeviceGray/Filter/DCTDecode"


def _encryption(password):
    """The key and trailer of revision 2 of the standard security handler."""
    padded, owner, file_id = (password.encode() + _PASSWORD_PAD)[:32], bytes(range(32)), b"0" * 16
    key = hashlib.md5(padded + owner + (-64).to_bytes(4, "little", signed=True) + file_id).digest()
    user = _rc4(key[:5], _PASSWORD_PAD)
    handler = f"/Filter/Standard/V 1/R 2/P -64/O<{owner.hex()}>/U<{user.hex()}>"
    return key[:5], f"/Encrypt<<{handler}>>/ID[<{file_id.hex()}><{file_id.hex()}>]"


def _rc4(key, data):
    box, j = list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    out, i, j = bytearray(), 0, 0
    for byte in data:
        i = (i + 1) % 256
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        out.append(byte ^ box[(box[i] + box[j]) % 256])
    return bytes(out)


def scan(text):
    page = Image.new("RGB", (850, 1100), "white")
    ImageDraw.Draw(page).text((80, 100), text, "black", ImageFont.load_default(32), spacing=16)
    return page


def picture(image, format="PNG", **options):
    image.save(buffer := BytesIO(), format, **options)
    return buffer.getvalue()


def package(parts):
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _links(kind, *targets):
    link = "".join(
        f'<Relationship Id="r{n}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for n, target in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_MARKUP}/package/2006/relationships">{link}</Relationships>'


def _office(main, parts):
    types = f'<Types xmlns="{_MARKUP}/package/2006/content-types"/>'
    links = _links("officeDocument", main)
    return package({"[Content_Types].xml": types, "_rels/.rels": links, **parts})


def docx(*runs, header="", look="<w:b/>"):
    """One paragraph, whose every other run has this look."""
    body = "".join(
        f'<w:r>{f"<w:rPr>{look}</w:rPr>" * (n % 2)}<w:t xml:space="preserve">{run}</w:t></w:r>'
        for n, run in enumerate(runs)
    )
    parts = {
        "word/document.xml": f"<w:document {_WORD}><w:body><w:p>{body}</w:p></w:body></w:document>",
        "word/header1.xml": f"<w:hdr {_WORD}><w:p><w:r><w:t>{header}</w:t></w:r></w:p></w:hdr>",
    }
    return _office("word/document.xml", parts)


def xlsx(text):
    names = f'xmlns="{_MARKUP}/spreadsheetml/2006/main" xmlns:r="{_OFFICE}"'
    sheets = '<sheets><sheet name="Costs" sheetId="1" r:id="r1"/></sheets>'
    cells = f'<c r="A1" t="inlineStr"><is><t>{text}</t></is></c><c r="C1"><v>42.5</v></c>'
    rows = f'<sheetData><row r="1">{cells}</row></sheetData>'
    parts = {
        "xl/workbook.xml": f"<workbook {names}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": _links("worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet {names}>{rows}</worksheet>",
    }
    return _office("xl/workbook.xml", parts)


def changed(file, part, old, new):
    """A package with some of one part's text replaced."""
    with zipfile.ZipFile(BytesIO(file)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    return package(parts | {part: parts[part].replace(old, new)})


def xls(text):
    """Excel 97, with its one cell in a hidden row and column of a hidden sheet."""

    def record(kind, form, *values):
        return struct.pack(f"<HH{form}", kind, struct.calcsize(f"<{form}"), *values)

    book = record(0x809, "HH12x", 0x600, 5) + record(0x85, "IBBBBs", 37, 1, 0, 1, 0, b"A")
    book += record(0x0A, "") + record(0x809, "HH12x", 0x600, 0x10)
    book += record(0x7D, "6H", 0, 0, 2000, 0, 1, 0) + record(
        0x208, "6HI", 0, 0, 1, 255, 0, 0, 0x120
    )
    book += record(0x204, f"4HB{len(text)}s", 0, 0, 0, len(text), 0, text.encode())
    book += record(0x0A, "")
    return compound({"Workbook": book})


def doc(*runs, look, encoding="cp1252"):
    """Word 97: one paragraph, whose every other run has these properties."""
    texts = [run.encode(encoding) for run in (*runs[:-1], f"{runs[-1]}\r")]
    bounds = list(accumulate(map(len, texts), initial=1024))
    length = len("".join(runs)) + 1
    looks = bytes(200 * (number % 2) for number in range(len(runs)))
    page = (struct.pack(f"<{len(bounds)}I", *bounds) + looks).ljust(400, b"\0")
    page = (page + bytes([len(look)]) + look).ljust(511, b"\0") + bytes([len(runs)])
    place = 2 * 1024 | 1 << 30 if encoding == "cp1252" else 1024
    table = struct.pack("<3I BI2IHIH", bounds[0], bounds[-1], 3, 2, 16, 0, length, 0, place, 0)
    header = bytearray(struct.pack("<HH1020x", 0xA5EC, 0xC1))
    for at, values in {0x4C: (length, 0), 0xFA: (0, 12), 0x1A2: (12, 21)}.items():
        struct.pack_into("<II", header, at, *values)
    word = header + b"".join(texts).ljust(512, b"\0") + page
    return compound({"0Table": table, "WordDocument": bytes(word)})


def compound(streams):
    """The container of the binary Office files, with up to three streams of 4,096 bytes."""

    def entry(name, kind, sibling, child, start, size):
        title = name.encode("utf-16-le")
        fields = (title, len(title) + 2, kind, 1, -1, sibling, child, start, size)
        return struct.pack("<64sHBB3i36xiQ", *fields)

    sizes = (0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0, *[-1] * 108)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x118i", *sizes)
    chains, names = [-3, -2], entry("Root Entry", 5, -1, 1, -2, 0)
    for number, name in enumerate(streams, 1):
        start = len(chains)
        names += entry(name, 2, number + 1 if number < len(streams) else -1, -1, start, 4096)
        chains += [*range(start + 1, start + 8), -2]
    sectors = struct.pack(f"<{len(chains)}i", *chains).ljust(512, b"\xff")
    contents = b"".join(stream.ljust(4096, b"\0") for stream in streams.values())
    return header + sectors + names.ljust(512, b"\0") + contents


def pptx(*texts):
    names = (
        f'xmlns="{_MARKUP}/presentationml/2006/main" xmlns:a="{_MARKUP}/drawingml/2006/main" '
        f'xmlns:r="{_OFFICE}"'
    )
    numbers = range(1, len(texts) + 1)
    slides = "".join(f'<sldId id="{255 + n}" r:id="r{n}"/>' for n in numbers)
    listed = f"<sldIdLst>{slides}</sldIdLst>"
    parts = {
        "ppt/presentation.xml": f"<presentation {names}>{listed}</presentation>",
        "ppt/_rels/presentation.xml.rels": _links("slide", *(f"slides/{n}.xml" for n in numbers)),
    }
    for n, text in enumerate(texts, 1):
        shape = f"<sp><txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></txBody></sp>"
        parts[f"ppt/slides/{n}.xml"] = f"<sld {names}><cSld><spTree>{shape}</spTree></cSld></sld>"
    return _office("ppt/presentation.xml", parts)


def _open_document(kind, body, footer=""):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table", "style", "presentation")
    )
    names += ' xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"'
    names += ' xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"'
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    styles = f"<style:footer><text:p>{footer}</text:p></style:footer>"
    parts = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<office:document-content {names}>{content}</office:document-content>",
        "styles.xml": f"<office:document-styles {names}>{styles}</office:document-styles>",
    }
    return package(parts)


def odt(text, footer=""):
    return _open_document("text", f"<text:p>{text}</text:p>", footer)


def ods(text):
    cell = f"<table:table-cell><text:p>{text}</text:p></table:table-cell>"
    table = f"<table:table><table:table-row>{cell}</table:table-row></table:table>"
    return _open_document("spreadsheet", table)


def odp(*texts):
    box = "<draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
    pages = (f'<draw:page draw:name="p">{box.format(text)}</draw:page>' for text in texts)
    return _open_document("presentation", "".join(pages))


def rtf(text, header=""):
    escaped = "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in text)
    return rf"{{\rtf1\ansi {{\header {header}\par}}{escaped}\par}}".encode()


def endless_pdf():
    """Each form draws the next ten times over, twelve deep."""
    page = pdf(b"/X Do").replace(b"/Font", b"/XObject<</X 10 0 R>>/Font", 1)
    forms = b"".join(
        b"%d 0 obj\n<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>/Length 60>>"
        b"stream\n%s\nendstream\nendobj\n" % (number, number + 1, b"/X Do " * 10)
        for number in range(10, 22)
    )
    return page.replace(b"trailer", forms + b"trailer")
