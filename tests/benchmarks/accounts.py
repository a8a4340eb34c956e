"""Exported mail at scale, and a search across a Proton, a Gmail and an exported account."""

import random
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

from benchmarks.options import parser
from benchmarks.timing import first_sync, median_ms, report, seconds
from protonkit.host.jobs import planned, run_job
from support.home import Home
from support.mail import ME, Letter, exports, generated, password_of, start_server

SHORT = {"small": 100_000, "large": 1_000_000}
REALISTIC = {"small": 3_000, "large": 15_000}
QUERIES = ("", "invoice", "from:me", "is:unread after:2020", "has:attachment")
START = datetime(2015, 1, 1, tzinfo=UTC)


def short_letters(count, seed):
    chance = random.Random(seed)
    words = [f"w{number}" for number in range(20_000)]
    for number in range(count):
        date = format_datetime(START + timedelta(seconds=300 * number))
        text = (
            f"From: p{chance.randrange(5_000)}@post.example\r\nTo: {ME}\r\nDate: {date}\r\n"
            f"Subject: note {number}\r\nMessage-ID: <{number}@post.example>\r\n\r\n"
            f"{' '.join(chance.choices(words, k=25))}{' needle' * (number % 1_000 == 0)}\r\n"
            f"{'Regards' if number % 5 else 'Kind regards'}\r\n"
        )
        folder = "INBOX" if number % 10 else "Archive"
        yield Letter("", source=text.encode(), folder=folder, unread=number % 7 == 0)


def synced(home, accounts):
    """The seconds and the peak memory of a first sync."""
    secrets = {f"mail/{name}": password_of(ME) for name in accounts}
    home.configure({"mail": {"accounts": accounts}}, secrets)
    return first_sync(home)


def exported(path):
    return {"provider": "files", "path": str(path), "address": ME}


def at_scale(root, count, seed):
    path = exports.takeout(root / "takeout", short_letters(count, seed))
    with Home(root / "large") as home:
        took, peak = synced(home, {"old": exported(path)})
        report(f"index an mbox of {count:,} short messages", took, "s")
        report("  peak memory, with the workers", peak, "MB")
        context = home.context()
        (job,) = planned(context, documents=False)[0]
        report("  compact it", seconds(lambda: home.run("sync", timeout=600)), "s")
        report("  check it again, unchanged", median_ms(lambda: run_job(context, job), 5), "ms")
        server = home.serve()
        totals = {"": count, "note": count, "needle": count // 1_000, "in:archive": count // 10}
        totals |= {"is:unread": -(-count // 7), '"kind regards"': count // 5}
        totals |= {"note in:archive": count // 10, "from:p7@post.example": None, "w12*": None}
        for query, total in totals.items():
            found = server.call("mail_search", query=query)["total"]
            assert found == total if total else found
            page = median_ms(lambda query=query: server.call("mail_search", query=query), 7)
            report(f"  first page of {query!r}", page, "ms", 100)
        cli = median_ms(lambda: home.run("mail", "search", "needle", "--json"), 3)
        report("  a search from the command line", cli, "ms")


def first_pages(home, count):
    home.run("sync", timeout=600).check_returncode()  # So that no job runs beside the timings.
    server = home.serve()
    assert server.call("mail_search", query="in:anywhere")["total"] == count
    return {
        query: median_ms(lambda query=query: server.call("mail_search", query=query))
        for query in QUERIES
    }


def side_by_side(root, count, seed, engine):
    letters, _ = generated(root / "generated", count, seed)
    with start_server(root / "bridge", letters, engine=engine) as bridge, Home(root / "1") as home:
        through_bridge, _ = synced(home, {"personal": bridge.account()})
        report(f"index {count:,} messages through Bridge ({engine})", through_bridge, "s")
        alone = first_pages(home, count)
    for write in (exports.proton_export, exports.maildir, exports.takeout):
        with Home(root / write.__name__) as home:
            took, _ = synced(home, {"old": exported(write(home.root / "export", letters))})
            report(f"  as {write.__name__}", took, "s", goal=round(through_bridge, 1))
            assert home.local().call("mail_search", query="in:anywhere")["total"] == count
        shutil.rmtree(home.root)
    with (
        start_server(root / "proton", letters[::3], engine=engine) as proton,
        start_server(root / "gmail", letters[1::3], provider="gmail") as gmail,
        Home(root / "3") as home,
    ):
        export = exported(exports.proton_export(root / "third", letters[2::3]))
        home.env.update(gmail.environment(gmail.port))
        synced(home, {"proton": proton.account(), "gmail": gmail.account(), "old": export})
        for query, together in first_pages(home, count).items():
            name = f"three accounts against one ({alone[query]:.1f} ms): {query!r}"
            report(name, together / alone[query], "x", goal=2)


def main():
    flags = parser(__doc__)
    flags.add_argument("--engine", choices=("bridge", "standin"), default="bridge")
    flags.add_argument("--only", choices=("scale", "accounts"))
    options = flags.parse_args()
    with tempfile.TemporaryDirectory() as root:
        if options.only != "accounts":
            at_scale(Path(root), SHORT[options.size], options.seed)
        if options.only != "scale":
            side_by_side(Path(root), REALISTIC[options.size], options.seed, options.engine)


if __name__ == "__main__":
    main()
