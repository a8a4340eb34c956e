"""The core's parsers: queries, cursors, settings files, file names and Office files."""

import io
import tomllib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from fuzz import Target, text
from protonkit.documents import kinds
from protonkit.documents.parsers.amending import amended
from protonkit.documents.parsers.margins import margins
from protonkit.kit import values
from protonkit.kit.config import Config, editing
from protonkit.kit.paging import make_cursor, read_cursor
from protonkit.kit.programs import holds_program
from protonkit.kit.query import parse, terms, unparse
from protonkit.kit.saving import MAX_NAME_BYTES, SaveFolder, safe_name
from protonkit.kit.text import clean
from protonkit.plugin import InvalidInput
from protonkit.registration.files import HostFile
from protonkit_calendar.settings import Settings as CalendarSettings
from protonkit_drive.settings import DriveSettings
from protonkit_mail.settings import MailSettings
from support import documents as make
from support.queries import hits, indexed

ROWS = ["ant", "ant bee", "Bée cat 🎉", "中文 cat", ""]
TABLES = {"mail": MailSettings, "drive": DriveSettings, "calendar": CalendarSettings}
CONFIG = """timezone = "Europe/Berlin"  # Ours.
allow = ["save"]
save_dir = "~/saved"
[mail.accounts.a]
provider = "files"
path = "~/export"
[calendar.calendars.b]
file = "~/b.ics"
[drive]
folder = "~/drive"
exclude = ["/my-files/x"]
"""
JSONC = '// a\n{"a": [1, {"b": "//"},], /* b */ "servers": {"x": {}, "ours": {"args": []}, // c\n}}'
TOML = '# a\na.b = 1\n[servers.ours]\nargs = []\n# b\n[servers.x]\nc = """\n[d]\n"""\n[[e]]\n'
PARTS = {"docx": "word/document.xml", "xlsx": "xl/workbook.xml", "pptx": "ppt/slides/1.xml"}
PARTS |= dict.fromkeys(("odt", "ods", "odp"), "content.xml")
XML = """<w:style w:styleId="a"><w:vanish/></w:style><w:r><w:rStyle w:val="a"/><w:t>b</w:t></w:r>
<row r="1" hidden="1"><p:spTree><draw:page a="b"/><office:text><text:span text:style-name="c">d
</text:span><office:annotation><text:p>e<text:s/>&amp;</text:p></office:annotation></office:text>
<style:style style:name="c"><x text:display="none"/></style:style>"""


INDEX = indexed(ROWS)


def query(data):
    tree = parse(text(data), ["has"])
    found = hits(INDEX, tree)
    assert not text(data).strip() or [*terms(tree), *terms(tree, negated=True)]
    try:
        assert hits(INDEX, parse(unparse(tree), ["has"])) == found
    except InvalidInput as error:
        assert " over " in error.message  # Written out, it has more brackets.


def query_value(data):
    for read in (values.parse_age, values.parse_size):
        with suppress(InvalidInput):
            assert 0 <= read(text(data)) < 1 << 63
    zone = ZoneInfo("Pacific/Kiritimati")
    values.iso(values.parse_time(text(data), zone).timestamp(), zone)


def cursor(data):
    position = [text(data), len(data)]
    assert read_cursor(make_cursor(position, data), data) == position
    assert isinstance(read_cursor(text(data), "request"), list)


def host_settings(name, data):
    """Our entry goes in and comes out again, and nothing else changes."""

    def others(file):
        servers = {key: value for key, value in file.table("servers").items() if key != "ours"}
        return ascii(sorted((file.table() | {"servers": servers}).items()))

    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        before = others(file := HostFile(path, comments=True))
        file.put(("servers", "ours", "args"), ["serve"])
        assert file.strings("servers", "ours", "args") == ["serve"]
        assert others(file) == before
        file.drop(("servers", "ours"))
        assert not file.table("servers", "ours")
        assert others(file) == before


def config(data):
    with TemporaryDirectory() as folder:
        (file := Path(folder, "config.toml")).write_bytes(data)
        before = Config.load(file)
        with editing(file) as table:
            table["allow"] = ["draft"]
        assert tomllib.loads(file.read_text("utf-8"))["allow"] == ["draft"]
        assert Config.load(file).tables.keys() == before.tables.keys() - {"allow"}
        for name, model in TABLES.items():
            before.table(name, model)


def saving(data):
    suggested, _, name = text(data).partition("\n")
    safe = safe_name(suggested)
    assert safe == safe_name(safe) == clean(safe) == Path(safe).name
    assert len(safe.encode()) <= MAX_NAME_BYTES
    with TemporaryDirectory() as around:
        root = Path(around, "saved").resolve()
        folder = SaveFolder(root, [root / "private"])
        saved = folder.save(b"a", suggested, name=name).path.resolve()
        assert saved.is_relative_to(root) and not saved.is_relative_to(root / "private")
        assert folder.read(str(saved), 1) == b"a"
        folder.read(suggested, 1)


def file_kind(data):
    name, _, media_type = text(data[:200]).partition("\n")
    kinds.can_read(name, media_type)
    holds_program(io.BytesIO(data))


def office_markup(data):
    amended(data, "rtf")
    for format, part in PARTS.items():
        package = make.package({part: data, "word/styles.xml": data, "styles.xml": data})
        margins(amended(package, format), format)


def binary_office(data):
    """These may raise on a damaged file, which is then read as it is. They may not hang."""
    with suppress(Exception):
        amended(make.compound({"Workbook": data[:4096]}), "xlsx")
    with suppress(Exception):
        file = make.compound({"0Table": data[:64], "WordDocument": data[64:4160]})
        margins(amended(file, "doc"), "doc")


def streams_of(doc):
    return doc[1536:1600] + doc[5632:7680]


TARGETS = {
    "query": Target(query, ['ant -(bee OR "cat 🎉"*) {has:a has:(b c)} NOT 中 | x://y Re: & z']),
    "query_value": Target(query_value, ["2026/3/1", "2026-03-01T10:00+01:00", "7d", "1.5MiB"]),
    "cursor": Target(cursor, [make_cursor([1, "a"], "request")]),
    "jsonc": Target(lambda data: host_settings("a.json", data), [JSONC, "{}"]),
    "toml": Target(lambda data: host_settings("a.toml", data), [TOML, "servers = {x = {}}"]),
    "config": Target(config, [CONFIG]),
    "saving": Target(saving, ["con.txt\n", "../a.tar.gz\nb/c/", "é. \n~/private/d.pdf"]),
    "file_kind": Target(file_kind, ["a.pdf\ntext/html", "<svg>", make.docx("a"), make.rtf("a")]),
    "office_markup": Target(office_markup, [XML, make.rtf(r"{\v a}{\deleted b\plain}", "c")]),
    "binary_office": Target(
        binary_office, [streams_of(make.doc("a", "b", look=b"<\x08\x01")), make.xls("a")[1536:1700]]
    ),
}
