"""Drive: a large catalogue, the held REPL against a process a call, and a document's next page."""

import os
import random
import subprocess
import tempfile
import time
from itertools import accumulate, cycle
from pathlib import Path

from benchmarks.options import options
from benchmarks.timing import median_ms, report, seconds
from protonkit_drive.cli.session import state_folder, stop_keeper
from protonkit_drive.demo.cloud import Cloud
from protonkit_drive.demo.files import pdf
from support.home import Home

FILES = {"small": 5_000, "large": 100_000}
FILES_A_FOLDER = 14
BOOKS = 20
CLI_START_SECONDS = 1.5


def write_files(root, count, rng):
    """Words follow Zipf's law. Returns how many files hold each of the words that are searched."""
    words = [f"w{number}x" for number in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    holders = dict.fromkeys(("w0x", "w100x", "w9000x"), 0)
    for number in range(count):
        group = number // FILES_A_FOLDER
        folder = root / f"area {group % 20}" / f"year {group // 20 % 20}" / f"set {group}"
        folder.mkdir(parents=True, exist_ok=True)
        text = rng.choices(words, cum_weights=weights, k=150)
        for word in holders:
            holders[word] += word in text
        kind = ("invoice", "letter", "notes", "report")[number % 4]
        (file := folder / f"{kind} n{number}x.{'md' if number % 10 else 'txt'}").write_text(
            " ".join(text)
        )
        os.utime(file, (moment := 1_450_000_000 + rng.randrange(300_000_000), moment))
    for number in range(BOOKS):
        text = " ".join(f"b{word}é" for word in rng.choices(words, cum_weights=weights, k=150_000))
        (root / f"book {number}.md").write_text(f"{text} finis", "utf-8")
    return holders


def catalogue(home, count, rng):
    folder = home.root / "drive"
    holders = write_files(folder, count, rng)
    home.configure({"allow": ["save"], "drive": {"folder": str(folder)}})
    report(f"first sync of {count:,} names", seconds(lambda: home.sync(documents=False)), "s")
    report("then their contents", seconds(home.sync), "s")
    report("sync with no change", seconds(home.sync), "s")
    report("catalogue", (home.paths.cache / "drive.db").stat().st_size / 1e6, "MB")
    leaf, server = "/my-files/area 3/year 0/set 3", home.serve()
    file = f"{leaf}/notes n42x.md"
    time.sleep(3)  # The server's own first look over the folder.

    def case(name, tool, total=None, goal=10, **arguments):
        answer = server.call(tool, **arguments)
        assert total is None or answer["total"] == total, (name, answer["total"], total)
        report(name, median_ms(lambda: server.call(tool, **arguments)), "ms", goal)

    case("search: one name", "drive_search", 1, query="n4242x")
    case("search: a quarter of all names", "drive_search", count // 4, query="name:invoice")
    for label, word in (("rare", "w9000x"), ("middling", "w100x"), ("universal", "w0x")):
        case(f"search: {label} word", "drive_search", holders[word], query=word)
    case("search: the last word of long books", "drive_search", BOOKS, query="finis")
    case("search: two words", "drive_search", query="w100x w200x")
    case("search: phrase", "drive_search", query='"w30x w40x"')
    case("search: word and type", "drive_search", query="w100x type:txt")
    case("search: word in a folder", "drive_search", query="w100x", path="/my-files/area 3")
    case("search: word and dates", "drive_search", query="w100x after:2020 before:2021")
    case("search: type alone", "drive_search", count // 10, query="type:txt")
    case("search: largest files", "drive_search", sort="size")
    case("search: no hits, with help", "drive_search", 0, query="invoise")
    case("list a folder", "drive_list", FILES_A_FOLDER, path=leaf)
    case("list three levels", "drive_list", depth=3)
    case("info", "drive_info", goal=None, path=file)
    case("read", "drive_read", goal=None, path=file)
    case("save", "drive_save", goal=None, path=file)
    case("manifest of a folder", "drive_manifest", goal=None, path=leaf)
    commands = {"search": "w100x", "list": leaf, "manifest": leaf}
    for command, argument in (commands | dict.fromkeys(("info", "read", "save"), file)).items():
        run = ("drive", command, argument)
        taken = median_ms(lambda run=run: home.run(*run).check_returncode(), 3)
        report(f"protonkit drive {command}", taken, "ms")


def held_repl(home):
    cloud = Cloud(home.root / "cloud", start_seconds=CLI_START_SECONDS)
    folders = [f"/my-files/folder {number}" for number in range(10)]
    for path in folders:
        folder = cloud.add(cloud.my_files, path.rpartition("/")[2])
        for number in range(20):
            cloud.add(folder, f"{number}.txt", b"text")
    cloud.add(cloud.my_files, "long.pdf", pdf(*(f"Page {n} of a long book" for n in range(300))))
    cloud.publish()
    home.configure({"drive": cloud.table})
    client = home.local()

    def a_process_each():
        for path in folders:
            command = [cloud.program, "filesystem", "list", "-j", "--", path]
            subprocess.run(command, check=True, capture_output=True)

    def held():
        assert all(client.call("drive_list", path=path)["total"] == 20 for path in folders)

    slow, quick = seconds(a_process_each), seconds(held)
    report("ten listings, a process each", slow, "s")
    report("ten listings, held REPL, its start included", quick, "s", round(slow / 5, 2))

    def page(offset):
        assert client.call("drive_read", path="long.pdf", offset=offset, max_chars=2000)["text"]

    offsets = cycle((2000, 4000, 6000))
    report("first page of 300, downloaded", 1000 * seconds(lambda: page(0)), "ms")
    report("a later page", median_ms(lambda: page(next(offsets))), "ms")
    downloads = sum(words[1] == "download" for words in cloud.commands())
    report("downloads for all those pages", downloads, "", 1)
    stop_keeper(state_folder(home.context()))


def main():
    given = options(__doc__)
    with tempfile.TemporaryDirectory() as root:
        with Home(Path(root, "local")) as home:
            catalogue(home, FILES[given.size], random.Random(given.seed))
        with Home(Path(root, "remote")) as home:
            held_repl(home)


if __name__ == "__main__":
    main()
