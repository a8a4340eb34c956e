"""Drafts, saving and the sender check, on generated mail behind Bridge's own IMAP engine."""

import random
import re
import time
from itertools import count, cycle
from pathlib import Path

from benchmarks.mailbox import mailbox
from benchmarks.options import options
from benchmarks.timing import median_ms, report
from support.mail import ME, Letter
from support.mail.drafting import files_in

LARGE_BYTES = 25_000_000
ANA = "ana@post.example"


def sender_check(server, ids):
    def check():
        assert server.call("mail_check_sender", id=next(ids))["verdict"]

    report("sender check", median_ms(check, 101), "ms", 20)


def drafts(mail, server, ids):
    raw = Letter("Re: Plan", "Yes, gladly.", sender=ME, to=ANA).raw()
    with mail.witness.connect() as imap:
        bare = median_ms(lambda: imap.append("Drafts", raw, ["\\Seen", "\\Draft"]))
    mail.home.sync(documents=False)

    def reply(**more):
        assert server.call("mail_reply", id=next(ids), body="Yes, gladly.", **more)["to"]

    def new():
        return server.call("mail_draft", to=[ANA], subject="Plan", body="Yes, gladly.")["id"]

    def edit():
        versions.append(server.call("mail_draft", id=versions[-1], body="No.")["id"])

    report("bare APPEND", bare, "ms")
    report("reply", taken := median_ms(reply), "ms")
    report("reply, against the bare APPEND", taken / bare, "times", 2)
    report("reply with a quote", median_ms(lambda: reply(quote=True)), "ms")
    report("new draft", median_ms(new), "ms")
    versions = [new()]
    report("edit", median_ms(edit), "ms")
    report("forward", median_ms(lambda: server.call("mail_forward", id=next(ids))), "ms")


def saving(server, ids):
    report("save a message", median_ms(lambda: server.call("mail_save", id=next(ids))), "ms")
    started = time.perf_counter()
    paths = server.rows("mail_save", "paths", query="has:pdf smaller:1M after:2025", name="PDFs")
    taken = 1000 * (time.perf_counter() - started)
    assert paths and all(Path(path).read_bytes().startswith(b"%PDF") for path in paths)
    report(f"save {len(paths):,} PDFs by query, each", taken / len(paths), "ms")


def commands(home, ids):
    folders = count()
    for name, words in {
        "check-sender": lambda: [next(ids)],
        "draft": lambda: ["--to", ANA, "--body", "Yes."],
        "reply": lambda: [next(ids), "--body", "Yes."],
        "forward": lambda: [next(ids)],
        "save": lambda: [next(ids), "--name", f"{next(folders)}/"],
    }.items():
        taken = median_ms(lambda n=name, w=words: home.run("mail", n, *w()).check_returncode(), 3)
        report(f"protonkit mail {name}", taken, "ms")


def large_forward(mail, data):
    """In a new server, whose peak is then this call's. Only Linux reports it."""
    [large] = mail.home.local().call("mail_search", query="subject:zqlarge")["messages"]
    with mail.home.serve() as server:
        started = time.perf_counter()
        server.call("mail_forward", id=large["id"], to=[ANA])
        report("forward 25 MB", time.perf_counter() - started, "s")
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
    report("forward 25 MB: the server's peak memory", peak, "MB", 250)
    assert files_in(mail.witness.messages("Drafts")[-1]) == {"film.bin": data}


def main():
    given = options(__doc__)
    data = random.Random(given.seed).randbytes(LARGE_BYTES)
    with mailbox(given.size, given.seed, ["draft", "save"]) as mail:
        mail.witness.deliver(Letter("zqlarge", files={"film.bin": data}))
        assert mail.home.run("sync", timeout=3600).returncode == 0
        with mail.home.serve() as server:
            rows = server.call("mail_search", query="-from:me smaller:1M", limit=100)
            ids = cycle(row["id"] for row in rows["messages"])
            sender_check(server, ids)
            drafts(mail, server, ids)
            saving(server, ids)
        commands(mail.home, ids)
        large_forward(mail, data)


if __name__ == "__main__":
    main()
