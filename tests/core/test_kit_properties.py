"""Seeded properties of the query grammar, folding, passages and paging."""

import unicodedata
from contextlib import closing, suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from protonkit.kit.paging import fitting, make_cursor, read_cursor, to_json, window
from protonkit.kit.passages import Finder
from protonkit.kit.query import And, Not, Or, Term, parse, unparse
from protonkit.kit.text import clean, words
from protonkit.plugin import InvalidInput
from support.queries import hits, indexed

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

VOCABULARY = ("ant", "bee", "cat", "dog")
DOCUMENTS = [[w for bit, w in enumerate(VOCABULARY) if number >> bit & 1] for number in range(16)]
SYNTAX = [
    *VOCABULARY,
    *' -"“(){}:*|^+,\\\x00é中',
    " ",
    " OR ",
    " AND ",
    " NOT ",
    "NEAR",
    "has:",
    "x:",
]
AWKWARD = "aZ09 \n-'éÉßẞİıΣςǅﬁ½™中한กัйЙЁё\u0301\u0306\u200d\u00ad\ufe0f😀٣ｶﾞ\u1112\u1161"

typed = st.lists(st.sampled_from(SYNTAX), max_size=14).map("".join)
texts = st.text(st.sampled_from(AWKWARD) | st.characters(), max_size=40)
trees = st.recursive(
    st.builds(Term, st.sampled_from(VOCABULARY), st.sampled_from(["", "has"])),
    lambda inner: st.one_of(
        st.builds(Not, inner),
        *(
            st.builds(kind, st.lists(inner, min_size=2, max_size=3).map(tuple))
            for kind in (And, Or)
        ),
    ),
    max_leaves=8,
)


def holds(node, document):
    match node:
        case Term():
            return node.text in document
        case Not(part):
            return not holds(part, document)
        case And(parts):
            return all(holds(part, document) for part in parts)
        case Or(parts):
            return any(holds(part, document) for part in parts)


@pytest.fixture(scope="module")
def db():
    with closing(indexed([" ".join(document) for document in DOCUMENTS])) as db:
        yield db


@seeded
@given(trees)
def test_a_query_written_out_parsed_and_run_finds_what_its_logic_says(db, tree):
    expected = {number for number, document in enumerate(DOCUMENTS) if holds(tree, document)}
    assert hits(db, parse(unparse(tree), ["has"])) == expected


@settings(seeded, max_examples=400)
@given(typed | texts)
def test_anything_typed_runs_or_is_refused_in_our_own_words(db, query):
    with suppress(InvalidInput):
        assert hits(db, parse(query, ["has"])) <= set(range(16))


@settings(seeded, max_examples=400)
@given(typed)
def test_writing_a_query_out_keeps_its_meaning(db, query):
    try:
        expected = hits(db, tree := parse(query, ["has"]))
    except InvalidInput:
        return
    assert hits(db, parse(unparse(tree), ["has"])) == expected


@pytest.mark.parametrize("beside", ["", "has:ant ", "-ant "])
@pytest.mark.parametrize("nothing", ["(((", "*", '""', "{}", "$$$", "\u200b", "-()", "(OR)", "€*"])
def test_a_term_with_nothing_to_search_for_is_refused_and_widens_no_query(db, beside, nothing):
    with pytest.raises(InvalidInput, match="empty"):
        hits(db, parse(beside + nothing, ["has"]))


@pytest.mark.parametrize("query", [")", "-", "OR", "NOT", "AND |"])
def test_a_query_of_syntax_alone_is_refused(query):
    with pytest.raises(InvalidInput, match="nothing to search for"):
        parse(query)


@pytest.mark.parametrize("query", ["has:", 'has:""', "has:*", 'has:(ant OR "")'])
def test_an_operator_with_no_value_is_refused(query):
    with pytest.raises(InvalidInput, match="'has:' has no value"):
        parse(query, ["has"])


@pytest.mark.parametrize("query", ["ant / bee", "ant() bee *", "has:ant && has:bee", "(ant ?) bee"])
def test_punctuation_beside_words_changes_nothing(db, query):
    assert hits(db, parse(query, ["has"])) == hits(db, parse("ant bee"))


def test_an_emoji_is_a_word():
    with closing(indexed(["Done🎉", "Done"])) as db:
        assert hits(db, parse("🎉")) == {0}


@pytest.mark.parametrize("query", ["a" * 10_001, "a " * 301, "(" * 21 + "a"])
def test_a_query_past_a_limit_is_refused(query):
    with pytest.raises(InvalidInput):
        parse(query)


@settings(seeded, max_examples=300)
@given(texts)
def test_cleaning_settles_at_once_and_leaves_text_that_can_be_sent(text):
    cleaned = clean(text + "\udcfc\x1b")
    assert clean(cleaned) == cleaned
    assert b"\x1b" not in cleaned.encode()


@settings(seeded, max_examples=300)
@given(texts)
def test_text_is_found_by_itself_in_the_index_and_by_the_finder(text):
    if words(text):
        with closing(indexed([f"before {text} after"])) as db:
            assert hits(db, And((Term(text),))) == {0}
        assert Finder([Term(text)]).snippet(f"before {text} after")


@settings(seeded, max_examples=300)
@given(st.text(st.sampled_from(AWKWARD), max_size=20))
def test_case_and_the_way_accents_are_stored_do_not_matter(text):
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))
    assert words(text.lower()) == words(text)


@seeded
@given(texts, st.integers(0, 30), texts)
def test_a_passage_points_at_its_word_in_the_original_text(before, repeats, after):
    lead = f"{before * repeats} "
    ((offset, passage),) = Finder([Term("zurichq")]).passages(f"{lead}ZÜRICHQ {after}", 5)
    assert offset == len(lead)
    assert "ZÜRICHQ" in passage


@pytest.mark.parametrize("word", ["한국", "\u1112\u1161\u11ab", "и\u0306ога", "ｶﾞｽ"])
def test_a_word_is_found_wherever_it_falls_in_a_long_text(word):
    finder = Finder([Term(word)])
    for at in range(600):
        (offset,) = finder.offsets(" " * at + word)
        assert at <= offset < at + len(word)


@seeded
@given(st.text(max_size=300), st.integers(1, 50), st.integers(8, 60))
def test_windows_fit_and_join_to_the_whole_text(text, most, room):
    parts, offset = [], 0
    while offset is not None:
        part, offset = window(text, offset, most, room)
        assert len(part) <= most
        assert len(to_json(part)) <= room
        parts.append(part)
    assert "".join(parts) == text


@seeded
@given(st.lists(st.text(max_size=30), min_size=1), st.integers(1, 200))
def test_a_page_is_the_first_rows_that_fit_and_never_none(rows, room):
    page = fitting(rows, room)
    assert page == rows[: len(page)] != []
    assert len(page) == 1 or len(to_json(page)) <= room + 1


@seeded
@given(st.lists(st.integers() | texts, max_size=3), texts)
def test_a_cursor_serves_only_the_request_that_gave_it(position, noise):
    cursor = make_cursor(position, "request")
    assert read_cursor(cursor, "request") == position
    for wrong in ((cursor, "another request"), (noise, "request")):
        with pytest.raises(InvalidInput):
            read_cursor(*wrong)
