"""Drive through the app's folder."""

import base64
import csv
import hashlib
import os
import shutil
import stat
import sys
import textwrap
from pathlib import Path

import pytest

from protonkit.documents import can_ocr, reader_for
from protonkit_drive.demo.files import pdf
from support import documents as make
from support.drive import found, paths, posix
from support.home import eventually


@pytest.fixture
def papers(home, write):
    for year, (name, data) in enumerate(
        {
            "Home/lease.pdf": pdf("Rent is due monthly", "The deposit is returned"),
            "Home/notes.txt": "Call about the lease and the deposit. " * 50,
            "Tax/TaxReturn2025.csv": "Straße,12\n",
            "film.mp4": bytes(5000),
        }.items()
    ):
        moment = 1_600_000_000 + year * 366 * 86_400  # From 2020 on.
        os.utime(write(name, data), (moment, moment))
    home.sync()
    return home.local()


def test_queries_find_by_name_text_type_date_and_size(papers):
    lease, notes, tax = "Home/lease.pdf", "Home/notes.txt", "Tax/TaxReturn2025.csv"
    expected = {
        "lease": [lease, notes],
        "name:lease": [lease],
        "deposit -rent": [notes],
        '"deposit is returned"': [lease],
        "strasse": [tax],
        "return 2025": [tax],
        "type:spreadsheet OR type:video": ["film.mp4", tax],
        "type:folder home": ["Home"],
        "after:2021 before:2022-01-01": [notes],
        "(deposit after:2021) OR name:retu*": [tax, notes],
        "-type:folder -deposit": ["film.mp4", tax],
        "\ue000lease rent": [lease],
        "larger:4K": ["film.mp4"],
        "deposit smaller:1K": [lease],
    }
    assert {query: found(papers, query) for query in expected} == expected
    assert found(papers, "type:file", sort="oldest")[0] == lease
    assert found(papers, "deposit", sort="size") == [notes, lease]
    assert found(papers, "", path="tax") == [tax]
    assert papers.call("drive_search")["total"] == len(found(papers, "")) == 6
    assert "no operator" in papers.refusal("drive_search", query="from:ana")


def test_a_hit_has_its_passage_and_page(papers):
    [hit] = papers.call("drive_search", query="returned")["files"]
    assert (hit["snippet"], hit["page"]) == ("The deposit is returned", 2)


def test_any_passage_of_a_book_has_its_snippet_and_page(home, write):
    pages = [f"start{n} {'café - filler, ' * 60}end{n} of page" for n in range(1, 61)]
    write("book.pdf", make.pdf(*(textwrap.fill(page, 60) for page in pages)))
    scroll = "".join(f"{'漢字。' * 999}語{chr(0x4E10 + n)}" for n in range(20)) + "-" * 20_000 + "z"
    write("scroll.txt", scroll)
    home.sync()
    client = home.local()

    for n in range(1, 61):
        for query in (f"book start{n}", f'"filler end{n} of page"'):
            [hit] = client.call("drive_search", query=query)["files"]
            assert hit["page"] == n and str(n) in hit["snippet"]
    for word in (*(f"語{chr(0x4E10 + n)}" for n in range(20)), "z"):
        assert word in client.call("drive_search", query=word)["files"][0]["snippet"]
    assert client.call("drive_read", path="scroll.txt", offset=70_000)["text"] == scroll[70_000:]
    assert "snippet" not in client.call("drive_search", query="book")["files"][0]


def test_no_hits_comes_with_help(papers):
    slip = papers.call("drive_search", query="rent depsoit")
    elsewhere = papers.call("drive_search", query="deposit", path="/my-files/Tax")

    assert slip["help"] == "Nothing matches depsoit. Near words: deposit (2)."
    assert elsewhere["help"].startswith("2 items outside this folder")
    assert "rent (1), strasse (1)" in papers.call("drive_search", query="rent strasse")["help"]
    assert "Did you mean 'lease.pdf'" in papers.refusal("drive_read", path="Home/leese.pdf")


def test_among_many_hits_names_come_first_and_pages_miss_none(home, write):
    os.utime(write("invoice.txt"), (1e9, 1e9))
    for number in range(520):
        write(f"many/{number}.txt", "an invoice")
    home.sync()

    hits = home.local().rows("drive_search", "files", query="invoice -zebra", limit=100)

    assert hits[0]["path"] == "/my-files/invoice.txt"
    assert len({hit["path"] for hit in hits}) == len(hits) == 521


def test_search_says_what_it_has_not_read(home, write):
    write("a.txt", "needle")
    write("broken.pdf", b"%PDF-1.4 and no more")
    home.sync(documents=False)
    before = home.local().call("drive_search", query="needle")
    home.sync()
    after = home.local().call("drive_search", query="needle")

    assert before["total"] == 0 and "2 files is not read yet" in before["notice"]
    assert after["total"] == 1 and "Could not look into 1 file" in after["notice"]


def test_search_counts_files_that_have_no_reader_but_not_films_or_clutter(home, write):
    for name in ("Lease.pages", "old.zip", "film.MP4", "~$Lease.docx", "._Lease.pdf"):
        write(name, b"\0\5")
    home.sync()

    notice = home.local().call("drive_search", query="deposit")["notice"]

    assert notice == "Only names were searched for 2 files with no reader."


def test_info_does_not_spend_the_call_on_hashing_a_huge_file(home, write):
    os.truncate(write("film.mkv"), (2 << 30) + 1)
    assert "too large to hash" in home.local().call("drive_info", path="film.mkv")["notice"]


def test_a_scan_is_counted_until_ocr_makes_it_searchable(home, write):
    reader = reader_for(home.context())
    write("scan.png", reader.picture(pdf("Warranty for the boiler"), 1, None, 1 << 20).data)
    reader.close()
    home.sync(documents=False)
    assert "1 picture" in home.local().call("drive_search", query="boiler")["notice"]
    if not can_ocr():
        pytest.skip("needs tesseract")

    home.sync()

    assert found(home.local(), "boiler") == ["scan.png"]


def test_changes_show_without_a_sync(papers, write, folder):
    write("Home/new.txt")
    write("Home/notes.txt", "rewritten")
    shutil.rmtree(folder / "Tax")

    assert papers.call("drive_read", path="Home/notes.txt")["text"] == "rewritten"
    assert found(papers, "strasse") == []
    assert paths(papers.call("drive_list", depth=2)) == [
        *("Home", "film.mp4"),
        *("Home/lease.pdf", "Home/new.txt", "Home/notes.txt"),
    ]


def test_a_file_may_become_a_folder_and_back(home, write, folder):
    write("thing", "first")
    home.sync()
    (folder / "thing").unlink()
    write("thing/inner.txt", "second")
    home.sync()
    assert found(home.local(), "first OR second") == ["thing/inner.txt"]
    shutil.rmtree(folder / "thing")
    write("thing", "third")
    home.sync()
    assert found(home.local(), "") == ["thing"]


def test_a_server_indexes_in_the_background(home, write):
    write("a/b/late.txt")
    server = home.serve()
    assert eventually(lambda: found(server, "late")) == ["a/b/late.txt"]


def test_a_missing_folder_is_answered_from_the_catalogue_with_a_notice(papers, folder):
    folder.rename(folder.with_name("away"))
    listed = papers.call("drive_list", path="Home")
    assert listed["total"] == 2 and "is not there" in listed["notice"]


def test_a_damaged_catalogue_rebuilds(papers, home):
    for file in home.paths.cache.glob("drive.db*"):
        file.unlink()
    (home.paths.cache / "drive.db").write_bytes(b"rubbish" * 1000)
    home.sync()
    assert found(home.local(), "strasse") == ["Tax/TaxReturn2025.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")
def test_every_listed_path_opens_its_own_file(home, write):
    names = ["new\nline", "new%0Aline", "zero\u200bwidth", "caf\udce9", "A", "a", "back\\/in", " "]
    for number, name in enumerate(names):
        write(name, f"file {number}")
    client = home.local()

    files = [f for f in client.rows("drive_list", "files", depth=2, limit=3) if f["kind"] == "file"]
    texts = {client.call("drive_read", path=file["path"])["text"] for file in files}

    assert texts == {f"file {number}" for number in range(len(names))}


@posix
class TestCloudOnly:
    @pytest.fixture(autouse=True)
    def placeholders(self, monkeypatch, write, folder):
        """No file system here has the real flag, so the sticky bit plays its part."""
        monkeypatch.setattr(
            "protonkit_drive.folder.is_cloud_only", lambda found: bool(found.st_mode & stat.S_ISVTX)
        )
        write("Home/Moving checklist.md", "local bytes").chmod(0o1600)
        write("Taxes/unseen.txt").parent.chmod(0o1700)

    def test_indexing_opens_none_of_them(self, home):
        home.sync()
        client = home.local()
        result = client.call("drive_search", query="bytes OR unseen")

        assert result["total"] == 0
        assert "1 cloud-only file" in result["notice"] and "only in the cloud" in result["notice"]
        assert "sha256" not in client.call("drive_info", path="Home/Moving checklist.md")
        assert "only in the cloud" in client.refusal("drive_list", path="Taxes")
        assert client.call("drive_read", path="Home/Moving checklist.md")["text"] == "local bytes"

    def test_the_cli_lists_and_fetches_them(self, home, folder, cloud, write):
        write("Home/Garden plan.protondoc", "")
        home.configure({"drive": {"folder": str(folder), **cloud.table}})
        home.sync()
        client = home.local()

        assert found(client, "expenses") == ["Taxes/Expenses.csv"]
        assert "meters" in client.call("drive_read", path="Home/Moving checklist.md")["text"]
        assert "linkId=" in client.call("drive_read", path="Home/Garden plan.protondoc")["link"]

    def test_text_stays_when_the_app_frees_the_space(self, home, write):
        file = write("kept.txt", "needle")
        home.sync()
        file.chmod(0o1600)
        home.sync()
        [hit] = home.local().call("drive_search", query="needle")["files"]
        assert hit["cloud_only"]


def test_save_copies_exactly_or_embeds_and_refuses_programs(papers, write, folder):
    write("tool.pdf", b"\x7fELF")
    data = (folder / "Home/lease.pdf").read_bytes()

    saved = papers.call("drive_save", path="Home/lease.pdf", name="Flat/lease.pdf")
    embedded = papers.attempt("drive_save", path="Home/lease.pdf", inline=True).blocks[1]

    assert Path(saved["path"]).read_bytes() == data
    assert base64.b64decode(embedded["resource"]["blob"]) == data
    assert "program" in papers.refusal("drive_save", path="tool.pdf")


def test_nothing_is_saved_into_the_drive_folder(home, write, folder):
    write("a.txt")
    config = {"allow": ["save"], "save_dir": str(folder / "out"), "drive": {"folder": str(folder)}}
    home.configure(config)

    assert "save_dir" in home.local().refusal("drive_save", path="a.txt")
    assert not (folder / "out").exists()


def test_a_manifest_has_the_current_hash_of_each_file(papers, write):
    papers.call("drive_manifest", path="Home")
    write("Home/notes.txt", "edited")

    result = papers.call("drive_manifest", path="Home")

    rows = list(csv.DictReader(Path(result["path"]).read_text("utf-8").splitlines()))
    assert [row["path"] for row in rows] == ["/my-files/Home/lease.pdf", "/my-files/Home/notes.txt"]
    assert rows[1]["sha1"] == hashlib.sha1(b"edited").hexdigest()


def test_the_terminal_shows_names_as_text(home, write):
    write("[bold]x[red].txt", "a needle in some \x1b[31m plain text".encode("utf-8-sig"))
    home.sync()
    shown = home.run("drive", "search", "needle").stdout
    assert "/my-files/[bold]x[red].txt" in shown and "a needle" in shown and "\x1b" not in shown


def test_text_that_took_a_password_stays_out_of_the_index(home, write):
    write("locked.pdf", make.pdf("The combination", password="sesame"))
    client = home.local()
    assert "combination" in client.call("drive_read", path="locked.pdf", password="sesame")["text"]
    assert found(client, "combination") == []
    assert "password" in client.refusal("drive_read", path="locked.pdf")


@pytest.mark.parametrize(
    ("tool", "arguments", "limit"),
    [
        ("drive_read", {"path": "a/" * 4001}, "8,000"),
        ("drive_list", {"depth": 21}, "20"),
        ("drive_list", {"limit": 501}, "500"),
        ("drive_search", {"limit": 101}, "100"),
    ],
)
def test_an_argument_past_its_limit_is_refused(home, folder, tool, arguments, limit):
    assert limit in home.local().refusal(tool, **arguments)


@posix
def test_folders_too_deep_to_walk_are_said_to_be_missing(home, write):
    write("a/" * 101 + "deep.txt")
    home.sync()
    client = home.local()
    assert "too deep" in client.call("drive_search", query="deep")["notice"]

    client.call("drive_list", path="a/" * 99)

    notice = client.call("drive_search", query="deep")["notice"]
    assert "too deep" in notice and "protonkit sync" not in notice
