"""Slips in config.toml."""

import pytest

from protonkit.kit.config import Config, Name, Table
from protonkit.plugin import ConfigError


class Notes(Table):
    books: dict[Name, int] | None = None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('save_dir = "~Downloads"', "'save_dir' is wrong: give a full path"),
        ('save_dir = "Downloads"', "'save_dir' is wrong: give a full path"),
        ('allow = "save"', "should be a list"),
        ("[notes]\nbooks = 1", "should be a table"),
        ('[notes.books]\n"a b" = 1', "'notes.books.a b' is wrong: a name takes only letters"),
        (f"[notes.books]\n{'a' * 65} = 1", "at most 64"),
    ],
)
def test_a_slip_is_named_in_plain_words(tmp_path, text, words):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError, match=words):
        Config.load(file).table("notes", Notes)
