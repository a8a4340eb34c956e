"""One folder whose list of UIDs is longer than the line that imaplib will read."""

import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.options import options
from benchmarks.timing import first_sync, median_ms, report, seconds
from support.home import Home
from support.mail import ME, Letter, password_of, start_server

MESSAGES = {"small": 5_000, "large": 200_000}


def note(number):
    date = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    source = (
        f"From: a{number % 500}@post.example\r\nDate: {date:%a, %d %b %Y %H:%M} +0000\r\n"
        f"Subject: Note {number}\r\n\r\nA short note, word{number % 1000}.\r\n"
    )
    return Letter("", source=source.encode(), date=date, unread=number % 10 == 0)


def main():
    count = MESSAGES[options(__doc__).size]
    with (
        tempfile.TemporaryDirectory() as root,
        start_server(Path(root, "server"), map(note, range(count)), engine="bridge") as server,
        Home(root) as home,
    ):
        config = {"mail": {"accounts": {"personal": server.account()}}}
        home.configure(config, secrets={"mail/personal": password_of(ME)})
        took, peak = first_sync(home)
        report(f"first sync of {count:,} short messages", took, "s")
        report("  peak memory of all its processes", peak, "MB", 400)
        report("sync with nothing new", seconds(partial(home.run, "sync")), "s")
        search = partial(home.serve().call, "mail_search")
        assert search(query="in:inbox")["total"] == count
        assert search(query="is:unread")["total"] == count // 10
        report("MCP a word in every message", median_ms(partial(search, query="note")), "ms", 100)


if __name__ == "__main__":
    main()
