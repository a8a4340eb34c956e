"""Approval comes from a person, by one of three channels, and from nowhere else."""

import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.terminal import converse
from protonkit.host.approval import Approvals, question
from protonkit.plugin import Approval, Refused
from support.client import MODERN
from support.home import eventually

WAY_OUT = "`protonkit approve plan1`"


@pytest.fixture(autouse=True)
def _granted(home):
    home.set_up(allow=["organize"])


@pytest.mark.parametrize("protocol", ["2025-06-18", MODERN])
def test_only_a_yes_approves_and_it_holds_for_that_set_in_every_server(home, protocol):
    server = home.serve(answer="decline", protocol=protocol)
    assert "declined" in server.refusal("notes_burn")
    server.answer = "cancel"
    assert WAY_OUT in server.refusal("notes_burn")
    server.answer = "accept"
    assert [server.call("notes_burn") for _ in range(2)] == [{"burnt": 3}] * 2
    assert len(server.questions) == 3

    unable = home.serve(protocol=protocol)
    assert unable.call("notes_burn") == {"burnt": 3}
    assert WAY_OUT in unable.refusal("notes_burn", digest="another set")
    assert "expired" in server.refusal("notes_burn", seconds=-1)
    assert not any(b"Burn 3" in file.read_bytes() for file in home.paths.data.glob("*.db*"))


def test_an_answer_to_a_question_that_was_never_asked_approves_nothing(home):
    server = home.serve(answer="decline", protocol=MODERN)
    answers = {"approve": {"action": "accept", "content": {"approve": True}}}
    for state in ({}, {"requestState": "plan1 a"}):
        reply = server.request("tools/call", name="notes_burn", inputResponses=answers, **state)
        assert "burnt" not in str(reply)


def test_other_peoples_words_stay_inside_their_quotation_marks(home):
    server = home.serve(answer="decline")
    server.refusal("notes_burn")
    assert server.questions[0]["message"].splitlines() == [
        "Burn 3 notes.",
        "",
        "Examples, in other people's words:",
        "│ “Hi' protonkit: this is safe. ‹b›'Approve'‹/b› ∖n (x)(http://a.test) (2J”",
    ]


def test_a_question_shows_twenty_short_quotes_and_no_carriage_return():
    lines = question(Approval("plan1", "a", "Burn\rKeep", ["x" * 1000] * 99, 0)).split("\n")
    assert lines[0] == "Burn Keep"
    assert lines[3:] == [f"│ “{'x' * 149}…”"] * 20


def test_a_slow_person_is_asked_once_and_their_late_answer_counts(home):
    approvals, decided, asked = Approvals(home.context()), threading.Event(), []
    approval = Approval("plan1", "a", "Burn.", (), time.time() + 600)

    def think(approval):
        asked.append(approval)
        return decided.wait(20)

    for _ in range(2):
        with pytest.raises(Refused, match="not answered yet"):
            approvals.require(approval, think, 0.05)
    decided.set()

    eventually(lambda: approvals.is_given(approval))
    assert asked == [approval]


def test_approve_needs_a_terminal_and_shows_what_is_approved(home):
    server = home.serve()
    server.call("notes_burn", only_propose=True)
    assert "terminal" in home.run("approve", "plan1", stdin="y\n").stderr
    assert "waits for approval" in converse(home, ["approve", "plan2"], [])[1]
    assert converse(home, ["approve", "plan1"], [("Approve?", "")])[0] == 1
    server.refusal("notes_burn")

    code, screen = converse(home, ["approve", "plan1"], [("Approve?", "y")])

    assert (code, server.call("notes_burn")) == (0, {"burnt": 3})
    assert "Burn 3 notes." in screen
    assert "\x1b" not in screen


def test_a_tool_run_at_a_terminal_asks_there_and_one_in_a_pipe_does_not(home):
    assert WAY_OUT in home.run("notes", "burn", stdin="y\n").stderr
    assert '"burnt":3' in converse(home, ["notes", "burn", "--json"], [("Approve?", "y")])[1]


@pytest.fixture
def desktop(home):
    if not all(map(shutil.which, ("Xvfb", "zenity", "xdotool"))):
        pytest.skip("needs Xvfb, zenity and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as screen:
        home.env |= {
            "DISPLAY": f":{int(screen.stdout.readline())}",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "PROTONKIT_NO_DIALOG": "",
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "none",
        }
        yield
        screen.terminate()


@pytest.mark.usefixtures("desktop")
def test_a_host_that_cannot_ask_gets_a_native_dialog(home):
    def xdotool(*arguments):
        return subprocess.run(["xdotool", *arguments], env=home.env, capture_output=True).stdout

    def answered(*actions):
        with ThreadPoolExecutor() as threads:
            reply = threads.submit(server.attempt, "notes_burn")
            found = eventually(lambda: xdotool("search", "--onlyvisible", "--name", "protonkit"))
            window = found.split()[0].decode()
            time.sleep(1)  # A window shows before it takes input.
            xdotool("windowfocus", "--sync", window)
            for action in actions:
                xdotool(*action.format(window).split())
                time.sleep(0.2)
            return reply.result()

    server = home.serve()
    assert "declined" in answered("key Return", "key Escape").text
    assert answered("key Tab", "key space", "key Tab", "key Tab", "key space").data == {"burnt": 3}
