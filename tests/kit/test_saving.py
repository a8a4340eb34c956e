import gzip
import io
import os
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protonkit.kit.errors import ConfigError, InvalidInput, NotFound, ProtonkitError, Refused
from protonkit.kit.saving import MAX_INLINE_BYTES, SaveFolder, for_inline

OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
TYPES = "[Content_Types].xml"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return buffer.getvalue()


@pytest.fixture
def folder(tmp_path):
    return SaveFolder(tmp_path / "saved")


def test_a_path_too_deep_or_a_name_too_long_is_refused(folder):
    for name in ("a/" * 10 + "b.txt", "a" * 181):
        with pytest.raises(InvalidInput):
            folder.save(b"new", "b.txt", name=name)
    assert not folder.root.exists()


def test_a_suggested_name_is_numbered_and_a_given_one_is_refused_on_a_clash(folder):
    names = [folder.save(bytes([n]), "a.pdf").path.name for n in range(3)]
    with pytest.raises(Refused, match="already exists"):
        folder.save(b"new", "b.pdf", name="a.pdf")

    assert names == ["a.pdf", "a (2).pdf", "a (3).pdf"]
    assert names_in(folder.root) == sorted(names)
    assert (folder.root / "a.pdf").read_bytes() == b"\0"


@pytest.mark.parametrize(
    ("suggested", "name"),
    [
        ("../../.ssh/config", "_.._.ssh_config"),
        ("März:\u202e 1\n.pdf", "März_ 1_.pdf"),
        ("NUL.txt", "_NUL.txt"),
        ("..", "unnamed"),
        ("語" * 300 + ".pdf", "語" * 58 + ".pdf"),
    ],
)
def test_others_text_becomes_a_plain_name(folder, suggested, name):
    assert folder.save(b"x", suggested).path == folder.root / name


def test_subfolders_are_made_and_read_back(folder):
    first = folder.save(io.BytesIO(b"one"), "a.txt", folder="Tax/2026")
    second = folder.save(b"two", "b.txt", name="Tax/")

    assert (first.path, first.size) == (folder.root / "Tax/2026/a.txt", 3)
    assert folder.read("Tax/2026/a.txt", 3) == b"one"
    assert folder.read(str(second.path), 3) == b"two"
    with pytest.raises(InvalidInput, match="over 2 bytes"):
        folder.read("Tax/b.txt", 2)
    with pytest.raises(NotFound):
        folder.read("Tax/c.txt", 9)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("invoice.pdf.EXE. ", b"text"),
        ("invoice.e\u200bxe", b"text"),
        ("budget.xlsm", b"text"),
        ("invoice.pdf", b"MZ\x90\0" + bytes(100)),
        ("photo.jpg", b"\x7fELF\2"),
        ("notes.txt", b"#!/bin/sh\n"),
        ("letter.docx", zipped(TYPES, "word/vbaProject.bin")),
        ("letter.odt", zipped("mimetype", "Basic/Standard/Module1.xml")),
        ("letter.doc", OLE + "_VBA_PROJECT".encode("utf-16-le")),
        ("papers.zip", zipped("papers/invoice.js")),
        ("papers.7z", b"text"),
        ("papers.pdf", zipped("papers/inner.dat")),
        ("papers.dat", gzip.compress(b"MZ")),
        ("papers", bytes(257) + b"ustar\0"),
        ("broken.docx", b"PK\x03\x04"),
        ("nested.docx", zipped(TYPES, "word/media/inner.zip")),
        ("object.docx", zipped(TYPES, "word/embeddings/oleObject1.bin")),
        ("object.rtf", rb"{\rtf1 {\object {\*\objdata 0105}}}"),
        ("old.xls", b"text"),
        ("old.docx", OLE),
        ("invoice.html", b"text"),
        ("invoice", "\n<!DOCTYPE html><p>".encode("utf-16")),
        ("logo.png", b"<?xml version='1.0'?><!--" + b" " * 2_000_000 + b"--><svg onload='go()'/>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_programs_and_what_could_hide_one_are_refused(folder, name, data):
    with pytest.raises(Refused, match="program"):
        folder.save(data, name)
    with pytest.raises(Refused, match="program"):
        for_inline(data, name)
    assert not folder.root.exists()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("message.eml", b"From: a@example.test\r\n\r\n#!/bin/sh"),
        ("codes.csv", b"MZ,Mozambique\n"),
        ("page.eml", b"Content-Type: text/html\r\n\r\n<html>"),
        ("invoice.xml", b"<?xml version='1.0'?><Invoice><Description>html</Description></Invoice>"),
        ("letter.rtf", rb"{\rtf1 Hello}"),
        ("letter.docx", zipped(TYPES, "word/media/logo.svg", "word/embeddings/chart.xlsx")),
        ("book.epub", zipped("mimetype", "one.xhtml")),
        ("zip", b"A name is not an ending."),
        ("empty", b""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_documents_are_saved_exactly(folder, name, data):
    assert folder.save(data, name).path.read_bytes() == data


def test_inline_has_a_limit():
    assert for_inline(bytes(MAX_INLINE_BYTES), "a/b.bin") == "a_b.bin"
    with pytest.raises(InvalidInput, match="5 MB"):
        for_inline(bytes(MAX_INLINE_BYTES + 1), "a.bin")


@posix
def test_a_root_inside_a_forbidden_folder_is_never_made(tmp_path):
    (tmp_path / "drive").mkdir()
    (tmp_path / "link").symlink_to("drive")
    with pytest.raises(ConfigError, match="save_dir"):
        SaveFolder(tmp_path / "link/saved", [tmp_path / "drive"]).save(b"x", "a.txt")
    assert names_in(tmp_path / "drive") == []


@posix
def test_a_root_swapped_for_a_link_is_refused(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    folder.root.symlink_to("elsewhere")
    with pytest.raises(Refused, match="link"):
        folder.save(b"x", "a.txt")


PIECES = ["..", ".", "", "door", "window", "pipe", "drive", "DRIVE", "old.txt", "new", "~", "TOP"]
paths = st.builds(
    str.join,
    st.sampled_from(["/", "/", "\\"]),
    st.lists(st.sampled_from([*PIECES, "saved", "outside"]) | st.text(max_size=4), max_size=4),
)


@posix
@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(suggested=paths, name=st.none() | paths, subfolder=st.just("") | paths, wanted=paths)
def test_nothing_is_written_or_read_beyond_the_folder(suggested, name, subfolder, wanted):
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary).resolve()
        root, private = top / "saved", [top / "outside", top / "saved/drive"]
        for place in private:
            place.mkdir(parents=True)
            (place / "old.txt").write_bytes(b"private")
        (root / "old.txt").write_bytes(b"old")
        (root / "door").symlink_to(top / "outside")
        (root / "window").symlink_to(top / "outside/old.txt")
        os.mkfifo(root / "pipe")
        folder = SaveFolder(root, [root / "drive"])

        with suppress(ProtonkitError):
            name = name and name.replace("TOP", str(top))
            saved = folder.save(b"new", suggested, name=name, folder=subfolder)
            assert saved.path.resolve().is_relative_to(root)
            assert saved.path.read_bytes() == b"new"
        with suppress(ProtonkitError):
            assert folder.read(wanted.replace("TOP", str(top)), 99) != b"private"

        assert names_in(top) == ["outside", "saved"]
        assert (root / "old.txt").read_bytes() == b"old"
        for place in private:
            assert [file.read_bytes() for file in place.iterdir()] == [b"private"]
