import textwrap

import pytest

from protonkit_mail.message.quotes import FOLDED, fold_quotes

ASKED = "Shall we meet at the lighthouse on Friday?\nI can bring the maps. No tent."
QUOTED = textwrap.indent(ASKED, "> ")
WROTE = "On 1 May 2025, Ana Lopez wrote:"
OUTLOOK = "From: Ana <ana@post.example>\nSent: 1 May 2025 10:00\nTo: Me\nSubject: Outing"


@pytest.mark.parametrize(
    "tail",
    [
        QUOTED,
        f"{WROTE}\n\n{QUOTED}\n>\n",
        f"> {WROTE}\n>\n{QUOTED}",
        f"{WROTE}\n{ASKED}",
        f"Le 1 mai 2025 à 10:00, Ana a écrit :\n{QUOTED}",
        f"Am 01.05.25 um 10:00 schrieb Ana:\n{QUOTED}",
        f"2025年5月1日 10:00 Ana <ana@post.example>:\n{QUOTED}",
        f"On Thu, May 1, 2025 at 10:00 AM Ana Lopez <\nana@post.example> wrote:\n{QUOTED}",
        f"{WROTE}\n> Shall we meet at the\n> *lighthouse* <https://a.example> on Friday?",
        f"{OUTLOOK}\n\n{ASKED}",
        f"{'_' * 32}\n{OUTLOOK}\n\n{ASKED}",
        f"-----Ursprüngliche Nachricht-----\nVon: Ana\nAn: Me\nBetreff: Outing\n\n{ASKED}",
    ],
)
def test_a_quote_of_an_earlier_message_folds_with_its_heading(tail):
    assert fold_quotes(f"Friday suits me.\n\n{tail}", [ASKED]) == f"Friday suits me.\n\n{FOLDED}"


@pytest.mark.parametrize(
    "body",
    [
        f"Yes.\n\n{WROTE}\n> Something from a message that we do not have.",
        f"Yes.\n\n{WROTE}\n> No",
        f"Yes.\n\n{WROTE}\n{QUOTED.replace('Friday', 'Monday')}",
        f"{WROTE}\n{QUOTED}\n\nFriday suits me.",
        f"See below.\n\n{OUTLOOK}\n\n{ASKED.replace('?', '?  No')}",
        f"See below.\n\n{OUTLOOK}\nNo, ask ben@post.example\n\n{ASKED}",
        f"Look.\n\n---------- Forwarded message ---------\n{OUTLOOK}\n\n{ASKED}",
        f"Look.\n\nBegin forwarded message:\n\n{textwrap.indent(OUTLOOK, '> ')}\n>\n{QUOTED}",
    ],
)
def test_new_words_answers_and_forwards_are_never_hidden(body):
    assert fold_quotes(body, [ASKED]) == body


def test_only_the_quote_after_the_last_inline_answer_folds():
    question, rest = QUOTED.split("\n")
    answered = f"{WROTE}\n{question}\nYes."
    assert fold_quotes(f"{answered}\n{rest}", [ASKED]) == f"{answered}\n\n{FOLDED}"


@pytest.mark.parametrize(
    "own",
    [
        "We leave on 2 May 2025 at 10:30, as you asked:",
        "Booked for 2 May 2025 at 10:30, seats by the window.\nAna wrote:",
    ],
)
def test_the_writers_own_sentence_is_not_taken_for_an_attribution(own):
    assert fold_quotes(f"{own}\n{QUOTED}", [ASKED]).startswith(own.split("\n")[0])


def test_a_signature_below_the_quote_stays():
    assert fold_quotes(f"Yes.\n{QUOTED}\n\n-- \nBen", [ASKED]) == f"Yes.\n\n{FOLDED}\n\n-- \nBen"


def test_a_quote_of_missing_mail_stays_while_the_known_quote_inside_it_folds():
    missing = "On 2 May 2025, Ben wrote:\n> Count me in, and my sister too."
    body = f"Good.\n\n{missing}\n{textwrap.indent(f'{WROTE}{chr(10)}{QUOTED}', '> ')}"
    assert fold_quotes(body, [ASKED]) == f"Good.\n\n{missing}\n\n{FOLDED}"


def test_every_reply_of_a_long_thread_comes_down_to_its_own_words():
    bodies = [ASKED]
    for number in range(40):
        reply = f"Answer {number}.\n\n{WROTE}\n{textwrap.indent(bodies[-1], '> ')}"
        assert fold_quotes(reply, bodies) == f"Answer {number}.\n\n{FOLDED}"
        bodies.append(reply)


@pytest.mark.parametrize(("others", "folds"), [(29, True), (30, False)])
def test_30_headings_are_examined(others, folds):
    unknown = "".join(f"{WROTE}\nSomething else, number {n}.\n\n" for n in range(others))
    assert (FOLDED in fold_quotes(f"Good.\n\n{unknown}{WROTE}\n{ASKED}", [ASKED])) == folds
