"""Runs the benchmarks one after another, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from benchmarks.options import parser


def scripts():
    """The modules that can be run. The others are their helpers."""
    modules = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [file.stem for file in modules if '__name__ == "__main__"' in file.read_text("utf-8")]


def main():
    known = scripts()
    flags = parser(__doc__)
    flags.prog = "nox -s bench --"
    flags.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(known)}")
    options = flags.parse_args()
    if unknown := sorted(set(options.names) - set(known)):
        flags.error(f"there is no {', '.join(unknown)}; choose from {', '.join(known)}")
    passed = [f"--size={options.size}", f"--seed={options.seed}"]
    failed = []
    for name in options.names or known:
        print(f"\n== {name}", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *passed]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
