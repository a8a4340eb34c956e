"""Reading the results of Drive's tools."""

import sys

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, or any name")


def paths(result):
    return [file["path"].removeprefix("/my-files/") for file in result["files"]]


def found(client, query, **more):
    return paths(client.call("drive_search", query=query, **more))
