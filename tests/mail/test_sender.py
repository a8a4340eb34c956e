"""mail_check_sender."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protonkit_mail.sender.results import parse_stamp
from support.mail import ME, Letter

OURS = "Authentication-Results: mailin008.protonmail.ch;"
SHOP = "Shop <hello@mail.shop.example>"
DMARC = f"{OURS} dmarc=pass (p=reject dis=none) header.from=mail.shop.example"
FAILED = [f"{OURS} dmarc=fail header.from=mail.shop.example", f"{OURS} dkim=none"]
CHECKS = {
    "DMARC passed": ([DMARC], "authentic"),
    "signed by the parent domain": ([f"{OURS} dkim=pass header.d=shop.example"], "authentic"),
    "one of two signatures broke": (
        [DMARC, f"{OURS} dkim=fail header.d=list.example; dkim=pass header.i=@shop.example;"],
        "authentic",
    ),
    "nothing recorded": ([], "unverifiable"),
    "only SPF passed": ([f"{OURS} spf=pass smtp.mailfrom=shop.example"], "unverifiable"),
    "DMARC passed for another": ([f"{OURS} dmarc=pass header.from=evil.example"], "unverifiable"),
    "signed by false Punycode": ([f"{OURS} dkim=pass header.d=xn--shop-.example"], "unverifiable"),
    "a public suffix signed": ([f"{OURS} dkim=pass header.d=example"], "unverifiable"),
    "forged beside no policy": ([DMARC, f"{OURS} dmarc=none"], "unverifiable"),
    "forged beside no signature": (
        [f"{OURS} dkim=pass header.d=shop.example", f"{OURS} dkim=none"],
        "unverifiable",
    ),
    "forged as another server": (
        [DMARC.replace("008", "999"), f"{OURS} spf=none smtp.mailfrom=evil.example"],
        "unverifiable",
    ),
    "pass in quotes": (
        [f'{OURS} spf=none smtp.mailfrom="a; dkim=pass header.d=shop.example "@evil.example'],
        "unverifiable",
    ),
    "imported with its old results": ([DMARC, "X-Pm-Origin: import"], "unverifiable"),
    "failed after forwarding": (
        [*FAILED, f"{OURS} spf=pass smtp.mailfrom=SRS0=ab=shop.example=hello@alumni.example"],
        "unverifiable",
    ),
    "failed": (FAILED, "suspicious"),
    "forged beside a failure": ([DMARC, *FAILED], "suspicious"),
    "failed under its own seal": (
        [*FAILED, DMARC.replace("Authentication-Results:", "ARC-Authentication-Results: i=1;")],
        "suspicious",
    ),
    "marked as phishing": ([DMARC, "X-Pm-Spam-Action: phishing"], "suspicious"),
}
STRANGERS = {
    "Harbour <info@harbourbamk.example>": "suspicious",
    "Harbour <info@harb0urbank.example>": "suspicious",
    "Harbour <info@xn--hrbourbank-zqi.example>": "suspicious",
    "Harbour <info@harbourbank.example.evil.example>": "suspicious",
    "Harbour <info@harbourbank-login.example>": "suspicious",
    "Harbourbank <info@evil.example>": "suspicious",
    "Grace Okafor <grace@elsewhere.example>": "suspicious",
    '"Okafor, Grace" <okafor@elsewhere.example>': "suspicious",
    '"info@harbourbank.example" <x@far.example>': "suspicious",
    "Harbourbank <alerts@mail.harbourbank.example>": "authentic",
    "Grace <grace@florist.example>": "authentic",
    "Customer Service <help@garden.example>": "authentic",
}
EARLIER = datetime(2024, 1, 1, tzinfo=UTC)
on_proton = pytest.mark.parametrize("shared_stage", ["proton"], indirect=True)


def passing(sender):
    return [f"{OURS} dmarc=pass header.from={sender.rpartition('@')[2].rstrip('>')}"]


def check(mail, subject):
    return mail.client.call("mail_check_sender", id=mail.id(subject))


@pytest.fixture(scope="module")
def mail(shared_stage):
    written_to = "Harbourbank <info@harbourbank.example>, Grace Okafor <grace@firm.example>"
    links = (
        '<a href="https://evil.example/login">https://harbourbank.example/login</a> '
        '<a href="https://harbourbank.example@a.b.evil.example/">Sign in</a>'
    )
    return shared_stage(
        [
            *(Letter(name, sender=SHOP, headers=lines) for name, (lines, _) in CHECKS.items()),
            *(Letter(f"From {n}", sender=s, headers=passing(s)) for n, s in enumerate(STRANGERS)),
            Letter("Hello", sender=ME, to=written_to, folder="Sent", date=EARLIER),
            Letter("Help", sender=ME, to="Customer Service <a@rail.example>", folder="Sent"),
            Letter(
                "Genuine", sender="info@harbourbank.example", headers=passing("harbourbank.example")
            ),
            Letter(
                "Links", html=links, sender="n@new.example", headers=["Reply-To: a@evil.example"]
            ),
        ]
    )


@pytest.mark.parametrize("case", CHECKS)
@on_proton
def test_only_the_providers_undisputed_results_make_mail_authentic(mail, case):
    result = check(mail, case)

    assert result["verdict"] == CHECKS[case][1]
    assert "safe" not in json.dumps(result).lower()


@pytest.mark.parametrize(("number", "sender"), list(enumerate(STRANGERS)))
@on_proton
def test_imitating_a_correspondent_is_suspicious_though_dmarc_passes(mail, number, sender):
    assert check(mail, f"From {number}")["verdict"] == STRANGERS[sender]


@on_proton
def test_the_one_imitated_is_named_and_stays_authentic(mail):
    assert check(mail, "From 0")["imitates"] == "info@harbourbank.example"
    genuine = check(mail, "Genuine")
    assert (genuine["verdict"], genuine.get("first_contact")) == ("authentic", None)


def test_a_regular_sender_does_not_imitate_someone_who_came_long_after(stage):
    old, new = "Grace Okafor <grace@college.example>", "Grace Okafor <grace@firm.example>"
    mail = stage(
        [
            *(Letter(f"Old {n}", sender=old, headers=passing(old), date=EARLIER) for n in range(3)),
            Letter("New job", sender=new),
            Letter("Well done", sender=ME, to=new, folder="Sent"),
        ]
    )

    assert check(mail, "Old 0")["verdict"] == "authentic"


@pytest.mark.parametrize(
    ("written", "coded"), [("bücher", "xn--bcher-kva"), ("straße", "xn--strae-oqa")]
)
def test_a_domain_is_the_same_in_unicode_and_in_punycode(stage, written, coded):
    old = f"From: ana@{written}.example\r\nSubject: Old\r\n\r\n".encode()
    new = Letter("New", sender=f"ana@{coded}.example", headers=passing(f"{coded}.example"))
    mail = stage([Letter("Old", source=old, date=EARLIER), new], allow=["organize"])

    result = check(mail, "New")

    assert (result["verdict"], result["domain"]) == ("authentic", f"{written}.example")
    assert "first_contact" not in result
    for name in (written, coded):
        plan = mail.client.call("mail_plan", query="", action="trash", protect=[f"{name}.example"])
        assert plan["protected"] == 2


def test_it_tells_of_a_first_contact_and_where_links_and_replies_lead(mail):
    result = check(mail, "Links")

    assert result["first_contact"]
    assert result["links"] == [{"domain": "evil.example", "count": 2}]
    assert "A link shows harbourbank.example but leads to evil.example." in result["evidence"]
    assert "Replies would go to evil.example." in result["evidence"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["; dmarc=pass ", "x", '"', ";", "(", ")", "\\", " ", "="])))
def test_nothing_in_a_comment_or_in_quotes_becomes_a_result(pieces):
    escaped = "".join(f"\\{piece}" if piece in '()"\\' else piece for piece in pieces)
    for clause in (f"spf=none ({escaped})", f'spf=none smtp.mailfrom="{escaped}"'):
        stamp = parse_stamp(f"mx.example; {clause}; dkim=fail")

        assert [outcome[:2] for outcome in stamp.outcomes] == [("spf", "none"), ("dkim", "fail")]
    assert parse_stamp("mx.example;" + "".join(pieces)).server == "mx.example"
