import logging
import time

import pytest

from protonkit.plugin import ProtonkitError
from support.calendars import CACHE_KEY, LINK_ID, PASSPHRASE_KEY, event, feed, span
from support.home import eventually

EVENTS = [event(title, span("20260610", "0900", "1000")) for title in ("Choir", "Dentist")]
SECRETS = (CACHE_KEY, PASSPHRASE_KEY[:20], LINK_ID)


@pytest.fixture
def linked(home, server):
    server.body = feed(*EVENTS)
    table = {"calendars": {"family": {}}, "download_seconds": 1}
    home.configure({"calendar": table}, secrets={"calendar/family": server.link})
    return home


def day(client):
    return client.call("calendar_events", start="2026-06-10")


def assert_no_link(*texts):
    assert not [secret for secret in SECRETS for text in texts if secret in str(text)]


def test_answers_give_the_age_and_protons_lag_and_download_once(linked, server):
    client = linked.local()
    for result in (day(client), day(client), client.call("calendar_free")):
        assert "family: fetched" in result["data_age"]
        assert "8 hours" in result["data_age"]
    assert server.requests == [server.link.removeprefix(server.origin)]


def test_another_feed_may_be_webcal_and_redirect_within_its_server(linked, server):
    server.behaviour = 302
    linked.secrets["calendar/family"] = f"{server.origin}/a.ics".replace("https", "webcal")
    result = day(linked.local())
    assert len(result["events"]) == 2
    assert "8 hours" not in result["data_age"]


def test_a_redirect_to_plain_http_is_not_followed(linked, server):
    server.behaviour, server.location = 302, f"{server.origin}/b.ics".replace("https", "http")
    linked.secrets["calendar/family"] = f"{server.origin}/a.ics"
    assert "redirects" in linked.local().refusal("calendar_events")


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        *((status, "does not work") for status in (400, 404)),
        *((status, "busy or down") for status in (429, 503)),
        (302, "redirects"),
        *((kind, "cut off") for kind in ("cut_off", "hang_up")),
        ("half_as_if_whole", "cut short"),
        *((kind, "not a calendar") for kind in ("login_page", "empty")),
        *((kind, "took over 1 s") for kind in ("silent", "trickle", "trickle_headers")),
    ],
)
def test_a_bad_reply_keeps_the_last_good_copy(linked, server, caplog, behaviour, cause):
    caplog.set_level(logging.DEBUG)
    linked.sync()
    server.behaviour = behaviour
    with pytest.raises(ProtonkitError, match=cause) as failure:
        linked.sync()
    result = day(linked.local())
    assert len(result["events"]) == 2
    assert cause in result["notice"]
    assert_no_link(result, failure.value, caplog.text, linked.local().call("status"))

    server.behaviour = "whole"
    linked.sync()
    assert "notice" not in day(linked.local())


def test_an_untrusted_certificate_gets_no_request(linked, server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate is not trusted" in linked.local().refusal("calendar_events")
    assert server.requests == []


def test_a_query_does_not_wait_for_a_refresh_that_hangs(linked, server):
    linked.sync()
    linked.configure({"calendar": {"calendars": {"family": {}}}})
    server.behaviour = "silent"
    refresh = linked.start("sync")
    eventually(lambda: len(server.requests) == 2)
    assert len(day(linked.local())["events"]) == 2
    assert refresh.poll() is None


@pytest.mark.parametrize("hours", [-5, 5])
def test_an_old_copy_or_one_from_the_future_is_flagged_until_a_server_refreshes_it(
    linked, server, monkeypatch, hours
):
    then = time.time() + hours * 3600
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: then)
        linked.sync()
    assert "out of date" in day(linked.local())["notice"]
    server.body = feed(EVENTS[0])
    client = linked.serve()
    eventually(lambda: len(day(client)["events"]) == 1)
    assert "notice" not in day(client)


def set_up(home, link, *flags):
    folder = home.root / "secrets"
    return home.run("setup", "calendar", "--secrets-dir", folder, *flags, stdin=f"{link}\n")


def test_setup_proves_and_stores_a_link_and_logout_says_how_to_revoke_it(home, server):
    server.body = feed(*EVENTS)
    pasted = server.link.replace("?", r"\?").replace("&", r"\&")
    added = set_up(home, f'\x16 "{pasted}" ', "--name", "family")
    assert added.returncode == 0, added.stderr
    assert "2 events" in added.stdout
    assert "not Proton's" in added.stdout
    secret = home.root / "secrets" / "calendar" / "family"
    assert secret.read_text() == server.link
    doctor = home.run("doctor")
    assert "whole calendar of 2 events" in " ".join(doctor.stdout.split())
    kept = [file.read_bytes() for file in home.path.rglob("*") if file.is_file()]
    assert_no_link(added, doctor, *kept)

    assert "Share outside Proton" in home.run("logout", "calendar").stdout
    assert not secret.exists()
    assert "calendar" not in home.context().config.tables
    assert not list(home.paths.cache.glob("calendar-*"))


def test_setup_takes_a_limited_link_only_when_told_to(home, server):
    refused = set_up(home, server.limited_link)
    assert refused.returncode == 1
    assert "a shell cut" in refused.stdout
    assert server.requests == []
    assert set_up(home, server.limited_link, "--limited").returncode == 0
    assert "limited to busy times" in day(home.local())["notice"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda link: link[:-12], "PassphraseKey is not whole"),
        (lambda link: link.partition("?")[0], "CacheKey is not whole"),
        (lambda link: link.replace("https", "http"), "not an https"),
        (lambda link: link, "does not work"),
    ],
)
def test_setup_saves_nothing_for_a_link_that_fails(home, server, spoil, cause):
    server.behaviour = 404
    done = set_up(home, spoil(server.link))
    assert cause in done.stderr
    assert_no_link(done)
    assert "calendar" not in home.context().config.tables
    assert not (home.root / "secrets" / "calendar").exists()


def test_a_link_given_as_an_argument_is_refused_and_not_repeated(home, server):
    for flag in ("--file", "--name"):
        done = set_up(home, "", flag, server.link)
        assert done.returncode == 1
        assert_no_link(done.stdout, done.stderr)


def test_setup_adds_and_removes_files_and_never_replaces_one_unasked(home):
    file = home.root / "export.ics"
    file.write_bytes(feed(*EVENTS).encode())
    add = ("setup", "calendar", "--no-sync", "--file", file)
    assert home.run(*add).returncode == 0
    assert "--name" in home.run(*add).stderr
    assert home.run(*add, "--name", "old").returncode == 0
    assert home.run("setup", "calendar", "--remove", "personal").returncode == 0
    assert list(home.context().config.tables["calendar"]["calendars"]) == ["old"]


@pytest.mark.parametrize("change", [{"timezone": "Asia/Tokyo"}, {"addresses": ["me@example.test"]}])
def test_a_copy_made_with_other_settings_is_flagged_until_a_server_reads_it_again(linked, change):
    linked.sync()
    table = {"calendars": {"family": {}}, "addresses": change.get("addresses", [])}
    linked.configure({"calendar": table, "timezone": change.get("timezone", "Europe/Berlin")})
    assert "other settings" in day(linked.local())["notice"]
    client = linked.serve()
    eventually(lambda: "notice" not in day(client))
