"""What the index knows of a sender, and whom they might be posing as."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from protonkit.kit.headers import Address
from protonkit.kit.text import words
from protonkit_mail.index.boxes import JUNK
from protonkit_mail.index.operators import addressees
from protonkit_mail.index.schema import hashed
from protonkit_mail.index.view import View, id_list
from protonkit_mail.sender.domains import PUBLIC_PROVIDERS, imitates, outline, owner, spellings

NEVER = 1 << 62
MAX_CANDIDATES = 200
REGULAR = 3
HALF_A_YEAR = 183 * 86_400
_ADDRESS = re.compile(r"@([\w-]+(?:\.[\w-]+)+)")
_ROLE_WORDS = re.compile(
    "customer|client|service|services|support|team|care|help|desk|info|no|not|do|reply|mail|"
    "delivery|system|subsystem|account|accounts|security|billing|sales|the|admin|notifications?"
)


class Standing(NamedTuple):
    received: int
    """Outside Spam and Trash."""
    first: int
    written_to: bool


class Imitation(NamedTuple):
    address: str
    by_domain: bool


def standing(views: Sequence[View], email: str) -> Standing:
    received, first, known = 0, NEVER, False
    for view, spelling in product(views, spellings(email)):
        key = hashed(spelling)
        kept, oldest = view.execute(
            f"""SELECT total(folder NOT IN {id_list(view.with_role(*JUNK))}), min(ts)
            FROM visible WHERE sender = ?""",
            (key,),
        ).get
        received, first = received + int(kept), min(first, NEVER if oldest is None else oldest)
        known = known or spelling in view.settings.own_addresses or bool(addressees(view, only=key))
    return Standing(received, first, known)


def imitated(views: Sequence[View], sender: Address, theirs: Standing) -> Imitation | None:
    """Someone better established whom this sender's domain or display name resembles."""
    for candidate in islice(_resembled(views, sender), MAX_CANDIDATES):
        other = standing(views, candidate.address)
        if theirs.received >= REGULAR and theirs.first + HALF_A_YEAR < other.first < NEVER:
            continue  # A friend's former address, or a firm with a like name, was here first.
        if theirs.written_to:  # People have several addresses; but one may also answer a fraud.
            better = candidate.by_domain and other.written_to and other.first < theirs.first
        else:
            regular = other.received > max(1, theirs.received) and other.first <= theirs.first
            better = other.written_to or regular
        if better:
            return candidate
    return None


def address_in_name(sender: Address) -> str | None:
    """The domain of an address that the display name shows in place of the true one."""
    claimed = (owner(host) for host in _ADDRESS.findall(sender.name))
    return next((domain for domain in claimed if domain != owner(sender.email)), None)


def _resembled(views: Sequence[View], sender: Address) -> Iterator[Imitation]:
    host, domain = sender.email.rpartition("@")[2], owner(sender.email)
    name, parts = outline(sender.name), words(sender.name)
    # Offices put the family name first.
    orders = {outline(" ".join(parts[at:] + parts[:at])) for at in (-1, 0, 1)}
    telling = len(parts) > 1 and not all(map(_ROLE_WORDS.fullmatch, parts))
    shared = bool(PUBLIC_PROVIDERS.fullmatch(domain))
    alike: dict[str, bool] = {}
    for view in views:
        own = [(email, "") for email in view.settings.own_addresses]
        for email, their_name in (*own, *view.db.execute("SELECT email, name FROM addr")):
            genuine = owner(email)
            if genuine not in alike:
                alike[genuine] = imitates(host, genuine)
            if alike[genuine]:
                yield Imitation(email, by_domain=True)
            elif name and outline(their_name) in orders and email not in spellings(sender.email):
                brand, same_name = genuine.partition(".")[0], domain.partition(".")[0]
                # One word names a firm, where it is the firm's domain; else it is a first name.
                if (telling or outline(brand) == name) and (shared or brand != same_name):
                    yield Imitation(email, by_domain=False)
