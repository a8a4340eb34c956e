"""Fuzz every target, or those named as PART or PART.TARGET. An input that fails is kept."""

import argparse
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

PARTS = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py"))
PACKAGES = ["protonkit", "protonkit_mail", "protonkit_drive", "protonkit_calendar"]
FINDINGS = Path(tempfile.gettempdir(), "protonkit-fuzz")


def fuzz(name, seconds):
    """Never returns: libFuzzer ends the process."""
    part, key = name.split(".")
    for module in [module for module in sys.modules if module.split(".")[0] in [*PACKAGES, "fuzz"]]:
        del sys.modules[module]  # So that they are imported again, with coverage.
    corpus = FINDINGS / name
    corpus.mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=PACKAGES):
        target = import_module(f"fuzz.{part}").TARGETS[key]
        for number, seed in enumerate(target.seed_bytes()):
            (corpus / f"seed-{number}").write_bytes(seed)
            target.run(seed)  # Reaches the imports that wait until they are used.
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=1500", "-max_len=8000"]
    output = [f"-artifact_prefix={corpus}-", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(corpus), *limits, *output], target.run)
    atheris.Fuzz()


def targets(wanted):
    for part, _, key in (name.partition(".") for name in wanted or PARTS):
        keys = [key] if key else import_module(f"fuzz.{part}").TARGETS
        yield from (f"{part}.{key}" for key in keys)


def survives(name, seconds):
    command = [sys.executable, "-m", "fuzz", name, f"--seconds={seconds}", "--here"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    lines = done.stdout.decode(errors="replace").splitlines()
    runs = next((line.split()[-1] for line in lines if "executed_units" in line), "?")
    print(f"{name:32}{runs:>10} runs  {'FAILED' if done.returncode else 'ok'}", flush=True)
    if done.returncode:
        print(*(line[:300] for line in lines[-50:] if "Instrumenting" not in line), sep="\n")
    return not done.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PART[.TARGET]")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.here:
        fuzz(given.names[0], given.seconds)
    results = [survives(name, given.seconds) for name in targets(given.names)]
    sys.exit(not all(results))


main()
