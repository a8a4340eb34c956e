"""All that speaks for or against one message's sender."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from protonkit.kit.headers import Address, parse_addresses
from protonkit.kit.values import counted, iso
from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.selection import find_messages, notice
from protonkit_mail.sender.acquaintance import (
    Imitation,
    Standing,
    address_in_name,
    imitated,
    standing,
)
from protonkit_mail.sender.authentication import describe, judge
from protonkit_mail.sender.domains import owner
from protonkit_mail.sources.authority import own_stamps
from protonkit_mail.tools.rows import bounded

MAX_LINK_DOMAINS = 20
FIRST_CONTACT = "This is the first mail from this address, and you have never written to it."
ADVICE = {
    "authentic": "That speaks of the domain only: check that it is the one you expect. "
    "Its owner, or someone in their account, may still mean harm.",
    "unverifiable": "Before you pay, sign in or reply, confirm by a way that you already know, "
    "not by this message's links or numbers.",
    "suspicious": "Do not follow its links, open its files or reply. If it might be real, "
    "ask the sender by a way that you already know.",
}
# What precedes a host's last @ is a decoy.
_LINK = r"https?://(?:[^\s/\\?#<>]{0,300}@)?([\w%-]+(?:\.[\w%-]+)*)"
_SHOWN_AND_LINKED = rf"(?<!\S)(?:https?://|(?=www\.))([\w.-]++)\S*+ <{_LINK}"


def report(mail: Mail, id: str) -> Json:
    with mail.views() as views:
        [message] = find_messages(views, [id])
        head = message.head
        sender = next(iter(parse_addresses(head.get("sender", ""))), Address("", ""))
        history = standing(views, sender.email)
        imitation = imitated(views, sender, history)
        links, misleading = _links(message.body())
    domain = owner(sender.email)
    headers: dict[str, list[str]] = head.get("evidence", {})
    stamps = own_stamps(message.view.settings.provider, headers)
    verdict, reason = judge(stamps, domain)
    evidence = describe(stamps)
    if verdict == "authentic":
        evidence.append("Whether your provider removes forged copies of its results is not known.")
    if len(stamps) < len(headers.get("Authentication-Results", ())):
        evidence.append("Results not by your provider were ignored: anyone can write them.")
    replies = {
        owner(one.email) for text in head.get("reply_to", ()) for one in parse_addresses(text)
    }
    evidence += [f"Replies would go to {other}." for other in sorted(replies - {domain})[:3]]
    first_contact = history.first >= message.received and not history.written_to
    since = iso(min(history.first, message.received), mail.context.zone)[:10]
    evidence.append(FIRST_CONTACT if first_contact else _dealings(history, since))
    if alarms := list(_alarms(sender, imitation, headers)):
        verdict = "suspicious"
    return {
        "verdict": verdict,
        "explanation": " ".join(map(bounded, (*alarms, reason, ADVICE[verdict]))),
        "from": bounded(str(sender)),
        "domain": bounded(domain),
        "first_contact": first_contact,
        "imitates": imitation and bounded(imitation.address),
        "evidence": [*map(bounded, evidence + misleading)],
        "links": links,
        "notice": notice(views),
    }


def _alarms(
    sender: Address, imitation: Imitation | None, headers: Mapping[str, Sequence[str]]
) -> Iterator[str]:
    """Each makes a message suspicious, whatever the provider's checks say."""
    if imitation:
        what = "domain" if imitation.by_domain else "name"
        yield f"Its {what} imitates that of {imitation.address}, whom you already know."
    if claimed := address_in_name(sender):
        yield f"Its name shows an address at {claimed}, but it is from {owner(sender.email)}."
    if "From" in headers or "@" not in sender.email:
        yield "It does not name exactly one sender, so no check can vouch for it."
    if "phishing" in headers.get("X-Pm-Spam-Action", ()):
        yield "Your provider marked it as phishing."


def _dealings(history: Standing, since: str) -> str:
    return (
        f"{counted(history.received, 'message')} kept from this address since {since}; "
        f"you have {'' if history.written_to else 'never '}written to it."
    )


def _links(body: str) -> tuple[list[Json], list[str]]:
    """Where the links lead, and a sentence for each that shows one address and leads to another."""
    domains = Counter(
        map(owner, re.findall(_LINK, re.sub(_SHOWN_AND_LINKED, r"<https://\2", body)))
    )
    pairs = {(owner(shown), owner(real)) for shown, real in re.findall(_SHOWN_AND_LINKED, body)}
    misleading = [f"A link shows {a} but leads to {b}." for a, b in sorted(pairs) if a != b]
    listed = domains.most_common(MAX_LINK_DOMAINS)
    if len(domains) > len(listed):
        misleading.insert(
            0, f"Links lead to {len(domains) - len(listed)} more domains than listed."
        )
    return [{"domain": bounded(name), "count": count} for name, count in listed], misleading[:5]
