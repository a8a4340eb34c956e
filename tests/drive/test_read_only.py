"""The app's folder changes while the catalogue cannot be written."""

import json
import sys

import pytest

from support.read_only import run_read_only

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="drops capabilities")


@pytest.fixture
def frozen(home, write):
    write("Home/lease.txt", "Rent is 900.")
    home.sync()
    home.close()
    write("Home/lease.txt", "Rent is now 950.")
    write("Home/new.txt")
    return home


def test_an_edited_file_is_read_as_it_is_now(frozen):
    result = json.loads(run_read_only(frozen, "drive read Home/lease.txt --json").stdout)
    assert result["text"] == "Rent is now 950."


def test_a_new_file_is_not_said_to_be_absent(frozen):
    assert "may be there" in run_read_only(frozen, "drive read Home/new.txt").stderr


def test_a_deep_listing_answers_and_says_that_it_is_behind(frozen):
    result = json.loads(run_read_only(frozen, "drive list --depth 3 --json").stdout)
    assert result["total"] == 2
    assert "may be missing" in result["notice"]
