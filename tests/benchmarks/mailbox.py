"""Ten years of generated mail behind Bridge's real IMAP engine, for the mail benchmarks."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from platformdirs import user_cache_path

from support.home import Home
from support.mail import ME, password_of
from support.mail.generated import GENERATOR
from support.mail.servers import RealEngine

MESSAGES = {"small": 10_000, "large": 100_000}


class _Seeded(RealEngine):
    def _load(self, letters):
        self._log, self._data = self.folder / "rig.log", self.folder / "data"


@contextmanager
def mailbox(size, seed, allow=(), **server_options):
    """Has `server`, `witness`, a `home` that is set up but not synced, and the known `truth`.

    Making 100,000 messages takes minutes, so they are kept, and each run gets a copy.
    """
    kept = user_cache_path("protonkit-benchmarks") / f"{MESSAGES[size]}-{seed}"
    if not (kept / "ready").exists():
        shutil.rmtree(kept, ignore_errors=True)
        arguments = [f"--messages={MESSAGES[size]}", f"--seed={seed}", f"--out={kept}"]
        subprocess.run([sys.executable, GENERATOR, *arguments], check=True)
        with _Seeded(kept, []) as importing:
            importing.start()
        (kept / "seed.jsonl").write_text("")
        (kept / "ready").touch()
    with (
        tempfile.TemporaryDirectory() as root,
        _Seeded(shutil.copytree(kept, Path(root, "server")), [], **server_options) as server,
        Home(root) as home,
    ):
        server.start()
        config = {"allow": list(allow), "mail": {"accounts": {"personal": server.account()}}}
        home.configure(config, secrets={"mail/personal": password_of(ME)})
        truth = json.loads((kept / "truth.json").read_bytes())
        yield SimpleNamespace(server=server, witness=server.witness(), home=home, truth=truth)
