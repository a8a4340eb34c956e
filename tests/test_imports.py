"""Jobs and tools import their libraries late, in threads that may do so at the same moment."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = [*ROOT.glob("core/src/**/*.py"), *ROOT.glob("plugins/*/src/**/*.py")]


@pytest.mark.parametrize("package", ["imapclient", "icalendar"])
def test_a_package_that_imports_its_own_modules_is_imported_before_any_of_them(package):
    """Python locks a module and then its package, so the other order fails one of two threads."""
    first_import = re.compile(rf"^\s*(?:from|import) ({package}\S*)", re.MULTILINE)
    firsts = {file: first_import.search(file.read_text("utf-8")) for file in SOURCES}
    imported = {file: found[1] for file, found in firsts.items() if found}
    assert set(imported.values()) == {package}, imported
