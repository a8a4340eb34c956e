"""Adding exported mail."""

import re
from pathlib import Path

from protonkit.kit.paths import expanded
from protonkit.plugin import Context, Prompter
from protonkit_mail.setup.saving import configured, save_account

FREE_PLAN = (
    "Bridge needs a paid plan, but an export works on any. Run Proton's Export Tool "
    "(proton.me/support/proton-mail-export-tool), and give its folder here. The mail can then be "
    "searched and read, but not changed."
)


def add_export(
    context: Context,
    prompter: Prompter,
    *,
    name: str | None,
    address: str | None,
    path: Path | None,
) -> None:
    accounts = configured(context)
    if path is None:
        path = _as_typed(prompter.ask("The export's folder, a Maildir or an mbox", "--path"))
    path = expanded(path).absolute()
    same = [one for one, account in accounts.items() if _is_same(account.path, path)]
    unused = next(one for one in (f"export{n or ''}" for n in range(999)) if one not in accounts)
    name = (
        name or next(iter(same), None) or prompter.ask("A name for the account", "--name", unused)
    )
    if address is None:
        # Proton's Export Tool names its folder after the address.
        named = [part for part in path.parts[-2:] if re.fullmatch(r"[\w.+'-]+@[\w.-]+", part)]
        likely = named[0] if named and path.is_dir() else ""
        if name in accounts:
            likely = accounts[name].address
        address = prompter.ask(
            "Your address, to tell your own mail (optional)", "--address", likely
        )
    prompter.say("Looking through the export.")
    table = {"provider": "files", "path": str(path)} | ({"address": address} if address else {})
    save_account(context, prompter, name, table)


def _is_same(known: Path | None, path: Path) -> bool:
    """An export that has moved keeps its account, and with it its ids and its `exclude`."""
    return known is not None and (known == path or (known.name == path.name and not known.exists()))


def _as_typed(text: str) -> Path:
    """A path that is dragged into a terminal comes quoted, or with its spaces escaped."""
    forms = [expanded(form) for form in (text, text.strip("'\""), re.sub(r"\\(.)", r"\1", text))]
    return next(filter(Path.exists, forms), forms[1])
