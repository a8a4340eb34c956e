"""A command in a home that cannot be written."""

import os
import shutil
import subprocess

import pytest

from support.home import COMMAND


def run_read_only(home, words):
    command = [*COMMAND, *words.split()]
    if os.getuid() == 0:  # Without its capabilities, root obeys permissions like anyone.
        setpriv = shutil.which("setpriv") or pytest.skip("needs setpriv")
        command = [setpriv, "--bounding-set=-all", "--inh-caps=-all", *command]
    subprocess.run(["chmod", "-R", "a-w", home.path], check=True)
    try:
        return subprocess.run(command, env=home.env, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", home.path], check=True)
