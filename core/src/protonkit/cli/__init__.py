"""The command line. Worker processes import this module too, so it imports next to nothing."""

import gc
import os


def main() -> None:
    gc.disable()  # Imports make many objects and no garbage. It is back on before a command runs.
    gc.set_threshold(10_000)  # At the default, a large plan spends a sixth of its own time here.
    # A tracing plugin would see every argument, and looking for one takes milliseconds.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    from protonkit.cli.app import run

    run()
