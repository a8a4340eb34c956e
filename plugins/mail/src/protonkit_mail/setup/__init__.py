"""`protonkit setup mail`, and undoing it."""

from pathlib import Path
from typing import Annotated, Literal

from protonkit.kit.config import editing
from protonkit.plugin import Context, InvalidInput, Prompter
from protonkit_mail.accounts import secret_name
from protonkit_mail.changes.records import records
from protonkit_mail.settings import Provider
from protonkit_mail.setup import files, gmail, proton
from protonkit_mail.setup.proton import add_proton_account
from protonkit_mail.setup.saving import ask_name, configured

__all__ = ["add_proton_account", "ask_name", "forget", "set_up"]

Plan = Literal["paid", "free"]
TO_REVOKE = {"proton": proton.TO_REVOKE, "gmail": gmail.TO_REVOKE}
RECORDS_STAY = "The journal, plans and rules go only with a `protonkit logout` of everything."


def set_up(
    context: Context,
    prompter: Prompter,
    provider: Annotated[Provider | None, "Where the mail is. `files` is exported mail."] = None,
    plan: Annotated[Plan | None, "The Proton plan. Bridge needs a paid one."] = None,
    name: Annotated[str | None, "A short name for the account."] = None,
    address: Annotated[str | None, "The account's mail address."] = None,
    path: Annotated[Path | None, "An export's folder, a Maildir or an mbox."] = None,
    port: Annotated[int | None, "Bridge's IMAP port. Default: found by itself."] = None,
    cert_sha256: Annotated[
        str | None, "The fingerprint that Bridge's certificate must have."
    ] = None,
    trust_certificate: Annotated[bool, "Pin whichever certificate answers, unasked."] = False,
) -> None:
    """Add a mail account, or repair one. The password comes from a hidden prompt or from stdin."""
    known = configured(context).get(name or "")
    for_bridge = bool(port or cert_sha256 or trust_certificate)
    implied = known.provider if known else None
    if path or for_bridge or plan:
        implied = "files" if path else "proton"
    chosen = provider or implied or _ask_provider(prompter, address)
    evident = "paid" if for_bridge or known else None
    if chosen == "proton" and (plan or evident or _ask_plan(prompter, path)) == "free":
        prompter.say(files.FREE_PLAN)
        chosen = "files"
    if (for_bridge and chosen != "proton") or (path and chosen != "files"):
        raise InvalidInput(
            "These flags belong to different providers.",
            fix="--path is for exported mail. --port and the certificate's flags are for Bridge.",
        )
    if chosen == "files":
        files.add_export(context, prompter, name=name, address=address, path=path)
        return
    address = address or prompter.ask("Mail address", "--address", known.address if known else None)
    name = name or ask_name(context, prompter, address)
    if chosen == "gmail":
        gmail.add_gmail_account(context, prompter, name=name, address=address)
        return
    add_proton_account(
        context,
        prompter,
        name=name,
        address=address,
        port=port,
        cert_sha256=cert_sha256,
        trust_certificate=trust_certificate,
    )


def _ask_provider(prompter: Prompter, address: str | None) -> str:
    likely = "gmail" if (address or "").lower().endswith(gmail.DOMAINS) else "proton"
    question = "Where is the mail: at Proton, at Gmail, or in exported files?"
    return prompter.choose(question, "--provider", ("proton", "gmail", "files"), likely)


def _ask_plan(prompter: Prompter, path: Path | None) -> str:
    question = "Is your Proton plan paid or free?"
    return "free" if path else prompter.choose(question, "--plan", ("paid", "free"), "paid")


def forget(context: Context) -> str:
    """Gmail's byte count stays, as its limit would hold for the account if it were added again."""
    with editing(context.paths.config) as config:
        accounts = config.get("mail", {}).get("accounts", {})
        providers = {name: table.get("provider", "proton") for name, table in accounts.items()}
        for name in (name for name, provider in providers.items() if provider != "files"):
            context.secrets.delete(secret_name(name))
        config.pop("mail", None)
    for file in context.paths.cache.glob("mail-*"):
        file.unlink()
    remaining = [text for provider, text in TO_REVOKE.items() if provider in providers.values()]
    if records(context).file.exists():
        remaining.append(RECORDS_STAY)
    return " ".join(remaining)
