"""Clearing out ten years of newsletters through MCP, on Bridge's own IMAP engine."""

import json
import time
from itertools import cycle

from benchmarks.mailbox import mailbox
from benchmarks.options import options
from benchmarks.timing import median_ms, report
from core.terminal import converse
from protonkit_mail.sources.imap import uid_set

CLUTTER = "is:newsletter -is:receipt -is:known"


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def to_the_end(client, tool, **arguments):
    results = [client.call(tool, **arguments)]
    while results[-1]["remaining"]:
        results.append(client.call(tool, **arguments))
    assert not any("left_alone" in result for result in results), results
    return results[0]["operation"], sum(result["changed"] for result in results), len(results)


def message_ids(mail, name):
    """Those that the server has there, each with its UID."""
    item = "BODY[HEADER.FIELDS (X-PM-INTERNAL-ID)]"
    with mail.witness.connect() as imap:
        imap.select_folder(name, readonly=True)
        fetched = imap.fetch(imap.search(), [item.replace("[", ".PEEK[")])
    return {values[item.encode()]: uid for uid, values in fetched.items()}


def counts(mail):
    mail.server.settle()
    with mail.witness.connect() as imap:
        return {
            name: imap.folder_status(name, ["MESSAGES"])[b"MESSAGES"]
            for name in mail.witness.mailboxes()
        }


def bare_moves(mail, wanted, sources):
    """Seconds for a plain client to move the same messages to Trash, knowing their UIDs."""
    places = {name: message_ids(mail, name) for name in sources}
    started = time.perf_counter()
    with mail.witness.connect() as imap:
        for name, held in places.items():
            uids = sorted(uid for key, uid in held.items() if key in wanted)
            imap.select_folder(name)
            imap.move(uid_set(uids), "Trash")
    return time.perf_counter() - started


def one_message(mail, client):
    ids = [client.call("mail_search", query="in:archive", limit=1)["messages"][0]["id"]]
    client.call("mail_organize", ids=ids, action="unstar")
    for pair in (("star", "unstar"), ("trash", "restore")):
        actions = cycle(pair)

        def act(actions=actions):
            assert client.call("mail_organize", ids=ids, action=next(actions))["changed"] == 1

        report(f"{' or '.join(pair)} one message", median_ms(act, rounds=9), "ms")


def commands(mail, client):
    """Each once, on one message, in an order in which each has work to do."""

    def run(*words):
        done, taken = timed(lambda: mail.home.run("mail", *words, "--json"))
        report(f"protonkit mail {words[0]}", 1000 * taken, "ms")
        done.check_returncode()
        return json.loads(done.stdout)

    message = client.call("mail_search", query="in:archive", limit=1)["messages"][0]["id"]
    query = f"rfc822msgid:{client.call('mail_read', id=message)['message_id']}"
    trashed = run("organize", message, "--action", "trash")["operation"]
    assert run("destroy", message)["count"] == run("undo", trashed)["changed"] == 1
    apply = ["mail", "apply", run("plan", query, "--action", "star")["plan"]]
    (code, screen), taken = timed(lambda: converse(mail.home, apply, [("[y/N]", "y")]))
    assert code == 0, screen
    report("protonkit mail apply, with its question", 1000 * taken, "ms")
    assert run("history")["operations"]
    run("manage-folder", "create", "--name", "Kept")
    run("rules", "create", "--name", "Kept", "--query", query, "--then", "star")


def small_tools(client):
    def folder():
        made = client.call("mail_manage_folder", action="create", name="Scratch")
        client.call("mail_manage_folder", action="delete", name=made["name"])

    client.call(
        "mail_rules", action="create", name="Clutter", query=CLUTTER, then="trash", enable=True
    )
    rows = {
        "create and delete a folder": folder,
        "run a rule": lambda: client.call("mail_rules", action="run", name="Clutter")["plan"],
        "plan emptying Trash": lambda: client.call("mail_destroy", empty_trash=True)["plan"],
        "history": lambda: client.call("mail_history")["operations"][0],
    }
    for name, work in rows.items():
        report(name, median_ms(work, rounds=3), "ms")


def clean_up(mail, client):
    before, trash_before = counts(mail), message_ids(mail, "Trash")
    senders = client.call("mail_stats", query=CLUTTER, by="sender")
    plan, seconds = timed(lambda: client.call("mail_plan", query=CLUTTER, action="trash"))
    report(f"plan over {plan['count']:,} newsletters", 1000 * seconds, "ms", goal=1000)
    words = {"query": CLUTTER, "action": "trash", "protect": ["bank.example", "zzinvoice"]}
    report(
        "the same, with protect",
        median_ms(lambda: client.call("mail_plan", **words), 3),
        "ms",
        1000,
    )
    (operation, changed, calls), applying = timed(
        lambda: to_the_end(client, "mail_apply", plan=plan["plan"])
    )
    report(f"apply it, in {calls} call(s)", applying, "s")
    after = counts(mail)
    assert changed == plan["count"] == senders["total"] == after["Trash"] - before["Trash"]
    assert len(client.questions) == 1 and after["All Mail"] == before["All Mail"]
    trashed = message_ids(mail, "Trash").keys() - trash_before.keys()

    kept = senders["groups"][0]
    (_, changed, _), seconds = timed(
        lambda: to_the_end(client, "mail_undo", operation=operation, query=f"from:{kept['key']}")
    )
    report(f"put back one sender's {changed:,}", seconds, "s")
    with mail.witness.connect() as imap:
        imap.select_folder("Trash", readonly=True)
        left = set(imap.search(["FROM", kept["key"]])) - set(trash_before.values())
    assert changed == kept["count"] and not left
    (_, changed, _), seconds = timed(lambda: to_the_end(client, "mail_undo", operation=operation))
    report(f"put back the other {changed:,}", seconds, "s")
    assert counts(mail) == before

    small_tools(client)
    client.close()  # The bare client has the server to itself.
    sources = [name for name in before if after[name] < before[name] and "Labels/" not in name]
    bare = bare_moves(mail, trashed, sources)
    report("the bare MOVEs", bare, "s")
    report("applying, against the bare MOVEs", applying / bare, "x", goal=2)


def main():
    given = options(__doc__)
    # Side effects wait for `settle`, as they wait for Bridge's event poll.
    with mailbox(given.size, given.seed, ["delete"], event_delay=3600) as mail:
        home = mail.home
        assert home.run("sync", timeout=3600).returncode == 0
        client = home.serve(answer="accept")
        one_message(mail, client)
        commands(mail, client)
        clean_up(mail, client)


if __name__ == "__main__":
    main()
