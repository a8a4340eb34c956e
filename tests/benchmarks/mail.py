"""Syncing and reading mail, through MCP and the command line, beside mbsync and notmuch."""

import json
import time
from contextlib import ExitStack
from functools import partial
from statistics import median
from typing import get_args

from benchmarks.mailbox import MESSAGES, mailbox
from benchmarks.notmuch import Notmuch
from benchmarks.options import options
from benchmarks.timing import first_sync, median_ms, report, seconds
from protonkit_mail.accounts import Mail
from protonkit_mail.index.download import BATCH
from protonkit_mail.index.stats import By
from support.home import eventually

STATES = ("unread", "newsletter", "receipt", "duplicate", "known", "awaiting", "unanswered")


def megabytes(folder):
    return sum(file.stat().st_blocks * 512 for file in folder.rglob("*")) / 1e6


def bare_transfer(home):
    """Fetch every message once and drop it."""
    with Mail(home.context()).accounts["personal"].session() as source:
        for name in (box.name for box in source.mailboxes() if box.kind == "folder"):
            survey = source.survey(name)
            for at in range(0, len(survey.uids), BATCH):
                list(source.fetch(name, survey.validity, survey.uids[at : at + BATCH]))


def while_syncing(home, query):
    """From a server's start: the time to find this week's mail, and a search's time meanwhile."""
    started = time.perf_counter()
    with home.serve() as client:
        search = partial(client.call, "mail_search")
        eventually(lambda: search(query="after:2026-12-25 in:inbox")["total"], 60)
        report("recent mail searchable after", time.perf_counter() - started, "s", 10)
        timings = []
        while "unfinished" in search(limit=1).get("notice", ""):
            time.sleep(0.2)
            timings.append(1000 * seconds(partial(search, query=query)))
    return median(timings)


def searches(truth):
    """A name, our query, and notmuch's for the same."""
    common, rare = truth["common_word"]["word"], truth["needles"][0]["word"]
    sender = truth["top_senders"][3]["address"]
    yield "newest 20 of a folder", "in:inbox", "folder:INBOX"
    yield "a rare word", rare, rare
    yield "a common word", common, common
    yield "a sender since a date", f"from:{sender} after:2022-01-01", f"from:{sender} date:2022.."
    yield "a phrase of common words", '"of the"', '"of the"'


def calls(client, truth):
    """Every read tool."""
    thread = truth["threads"][2]["message_ids"][0].strip("<>")
    member = client.call("mail_search", query=f"rfc822msgid:{thread}")["messages"][0]["id"]
    with_pdf = client.call("mail_search", query="has:pdf")["messages"][0]["id"]
    yield "mail_search", {"query": ""}, None
    yield "mail_search", {"query": "zqnowhere"}, None
    yield "mail_search", {"query": "contract", "sort": "relevance", "find": "contract"}, None
    yield "mail_search", {"query": "in:inbox", "threads": True, "preview": 500}, None
    yield from (("mail_search", {"query": f"is:{state}"}, 100) for state in STATES)
    yield from (("mail_stats", {"by": by}, 100) for by in get_args(By))
    yield from ((tool, {"id": member}, None) for tool in ("mail_read", "mail_thread"))
    yield "mail_attachment", {"id": with_pdf, "index": 1}, None
    yield "mail_check_sender", {"id": with_pdf}, 20
    yield from ((tool, {}, None) for tool in ("mail_folders", "status"))


def main():
    given = options(__doc__)
    with mailbox(given.size, given.seed) as mail, ExitStack() as stack:
        server, home, truth = mail.server, mail.home, mail.truth
        common = truth["common_word"]
        bare_transfer(home)  # So that nobody pays for a cold disk cache.
        report("bare IMAP transfer, one connection", seconds(partial(bare_transfer, home)), "s")
        busy = while_syncing(home, common["word"])
        Mail(home.context()).accounts["personal"].store.delete()
        ours, peak = first_sync(home)
        report("first sync", ours, "s")
        report("  peak memory of all its processes", peak, "MB", 400)
        report("attachments afterwards", seconds(partial(home.run, "sync", timeout=3600)), "s")
        report("sync with nothing new", seconds(partial(home.run, "sync")), "s")
        report("index", megabytes(home.path), "MB")
        peer = None
        if Notmuch.installed:
            notmuch = Notmuch(home.root / "peer", server)
            report("mbsync and notmuch: first sync", theirs := seconds(notmuch.sync), "s")
            report("  times ours", theirs / ours, "x")
            report("mbsync and notmuch: disk", megabytes(notmuch.maildir), "MB")
            assert int(notmuch.run("notmuch", "count", "*")) == MESSAGES[given.size]
            peer = (started := notmuch.serve()) and stack.enter_context(started)

        client = home.serve()
        assert client.call("mail_search", query="in:anywhere")["total"] == MESSAGES[given.size]
        assert client.call("mail_search", query=common["word"])["total"] == common["count"]
        time.sleep(5)  # Past the server's first look at the mailbox.
        for name, query, theirs in searches(truth):
            report(
                f"MCP {name}",
                ours := median_ms(partial(client.call, "mail_search", query=query)),
                "ms",
            )
            if query == common["word"]:
                report("  during the first sync", busy, "ms", 3 * ours)
            if peer:
                shape = {"granularity": "messages", "response_format": "detailed", "limit": 20}
                search = partial(peer.attempt, "mail_search", query=theirs, **shape)
                assert not search().refused
                report("  notmuch's server, times ours", median_ms(search) / ours, "x")
        for tool, arguments, goal in calls(client, truth):
            shown = " ".join(str(value) for name, value in arguments.items() if name != "id")
            report(
                f"MCP {tool} {shown}"[:50],
                median_ms(partial(client.call, tool, **arguments)),
                "ms",
                goal,
            )
        for tool, arguments in {
            tool: arguments for tool, arguments, _ in calls(client, truth)
        }.items():
            flags = [f"--{name}={value}" for name, value in arguments.items()]
            command = tool.replace("_", " ", 1).replace("_", "-").split()
            assert json.loads(home.run(*command, *flags, "--json").stdout)
            report(
                f"CLI {' '.join(command)}", median_ms(partial(home.run, *command, *flags), 5), "ms"
            )
        report(
            "CLI mail search, a common word",
            median_ms(partial(home.run, "mail", "search", common["word"]), 9),
            "ms",
            350,
        )


if __name__ == "__main__":
    main()
