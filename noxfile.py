"""Every check and chore. A bare `nox` runs the tests, and `nox --list` shows the rest."""

import os
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["tests"]

PROJECT = nox.project.load_toml("pyproject.toml")
PACKAGES = ["core", "plugins/mail", "plugins/drive", "plugins/calendar"]
EXAMPLE_PLUGIN = "docs/example-plugin"
PEER = "mcp-server-notmuch==3.0.0"
MCPB = "@anthropic-ai/mcpb@2.1.2"
HOSTS = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4", "@google/gemini-cli@0.72.0"]


def group(*names: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, *names)


def develop(session: nox.Session, *groups: str) -> None:
    """Install every package from this checkout, with these dependency groups."""
    editable = [word for package in PACKAGES for word in ("--editable", package)]
    # Tests start hundreds of processes, and a sandboxed one cannot keep what it compiles.
    session.install(*editable, *group(*groups), env={"UV_COMPILE_BYTECODE": "1"})
    session.run("python", "-m", "compileall", "-q", *PACKAGES)


def pytest(session: nox.Session, *arguments: str) -> None:
    session.run("pytest", "--numprocesses=auto", "--dist=loadfile", *arguments)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Those that need a program which is not installed are skipped."""
    develop(session, "test")
    pytest(session, *session.posargs)


@nox.session
def bridge(session: nox.Session) -> None:
    """Run the mail tests against Bridge's own IMAP engine, which builds on Debian."""
    develop(session, "test")
    session.run("bash", "tests/bridge-rig/build", external=True)
    session.env["PROTONKIT_TEST_ENGINE"] = "bridge"
    pytest(session, *(session.posargs or ["tests/mail", "tests/hosts/test_first_answer.py"]))


@nox.session
def install(session: nox.Session) -> None:
    """Install from wheels, a clone and a git URL into new environments, and use the result."""
    session.install(*group("test"), "uv")
    pytest(session, "--dist=load", "tests/packaging/installs.py", *session.posargs)


def from_npm(session: nox.Session, *packages: str) -> Path:
    """Install programs for this session alone, and return their folder."""
    if not shutil.which("npm"):
        session.skip("npm is not installed")
    prefix = session.cache_dir.resolve() / f"npm-{session.name}"
    options = ["--prefix", str(prefix), "--no-audit", "--no-fund"]
    session.run_install("npm", "install", *options, *packages, external=True)
    return prefix / "node_modules" / ".bin"


@nox.session
def hosts(session: nox.Session) -> None:
    """Test with Claude Code, Codex and Gemini CLI: private copies from npm, with no network."""
    programs = from_npm(session, *HOSTS)
    develop(session, "test")
    session.env["PROTONKIT_TEST_HOSTS"] = str(programs)
    pytest(session, "tests/hosts/real_hosts.py", *session.posargs)


@nox.session(python=False)
def bundle(session: nox.Session) -> None:
    """Build and validate dist/protonkit.mcpb, the bundle for Claude Desktop."""
    mcpb = str(shutil.which("mcpb", path=from_npm(session, MCPB)))
    stage = session.cache_dir.resolve() / "bundle"
    shutil.rmtree(stage, ignore_errors=True)
    for source, target in {"bundle": ".", **{package: package for package in PACKAGES}}.items():
        shutil.copytree(source, stage / target, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(name, stage)
    session.run(mcpb, "validate", str(stage / "manifest.json"), external=True)
    session.run(mcpb, "pack", str(stage), "dist/protonkit.mcpb", external=True, silent=True)


@nox.session
def ruff(session: nox.Session) -> None:
    """Lint all code, and check its format."""
    session.install("ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def mypy(session: nox.Session) -> None:
    """Check the types of the packages, the example plugin and this file."""
    develop(session, "lint")
    session.run("mypy", "--strict")
    session.run("mypy", "--strict", "noxfile.py", EXAMPLE_PLUGIN)


@nox.session
def imports(session: nox.Session) -> None:
    """Check that imports run one way, and that nothing can send mail."""
    session.install("import-linter")
    sources = os.pathsep.join(f"{package}/src" for package in PACKAGES)
    session.run("lint-imports", env={"PYTHONPATH": sources})


@nox.session
def bench(session: nox.Session) -> None:
    """Run the benchmarks: `nox -s bench -- [NAME...] [--size small|large] [--seed N]`."""
    develop(session, "test", "bench")
    # The peer needs other versions of our libraries, so it gets an environment of its own.
    peer = session.cache_dir.resolve() / "peer"
    session.run_install("python", "-m", "venv", str(peer))
    session.run_install(peer / "bin" / "pip", "install", "--quiet", PEER, external=True)
    path = os.pathsep.join([session.bin, os.environ["PATH"], str(peer / "bin")])
    environment = {"PATH": path, "PYTHONPATH": str(Path("tests").resolve())}
    session.run("python", "-m", "benchmarks", *session.posargs, env=environment)


@nox.session
def fuzz(session: nox.Session) -> None:
    """Run atheris on our parsers: `nox -s fuzz -- [PART[.TARGET]...] [--seconds N]`."""
    develop(session, "test", "fuzz")
    session.run("python", "-m", "fuzz", *session.posargs, env={"PYTHONPATH": "tests"})


@nox.session
def docs(session: nox.Session) -> None:
    """Write docs/tools.md and the README's pictures again."""
    develop(session, "test")
    for module in ("docgen.reference", "docgen.pictures"):
        session.run("python", "-m", module, env={"PYTHONPATH": "tests"})
