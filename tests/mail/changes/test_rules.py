"""Rules only ever prepare plans."""

import time

import pytest

from core.terminal import converse
from protonkit.plugin import Scope
from support.mail import Letter

LETTERS = [Letter("Offer", "sale"), Letter("Filed offer", "sale", folder="Folders/Shops")]


@pytest.fixture
def mail(stage):
    return stage(LETTERS, allow=["organize"], answer="accept")


def rule(client, action, **more):
    return client.call("mail_rules", action=action, name="Sales", **more)


def waiting(mail):
    return mail.client.call("status")["services"]["mail"].get("plans", [])


def test_a_rule_starts_disabled_and_a_run_changes_nothing(mail):
    with mail.unchanged():
        created = rule(mail.client, "create", query="sale", then="move", target="shops")
        assert created["rules"][0]["state"] == "disabled"
        assert "disabled" in mail.client.refusal("mail_rules", action="run", name="sales")
        rule(mail.client, "enable")
        plan = rule(mail.client, "run")
    assert mail.client.call("mail_apply", plan=plan["plan"])["changed"] == plan["count"] == 1
    assert rule(mail.client, "run")["count"] == 0


def test_one_call_makes_or_changes_a_rule_and_gives_its_plan(mail):
    with mail.unchanged():
        created = rule(mail.client, "create", query="sale", then="archive", enable=True)
        changed = rule(mail.client, "update", query="sale in:inbox", enable=True)
    assert (created["rules"][0]["state"], created["count"]) == ("enabled", 2)
    mail.client.refusal("mail_apply", plan=created["plan"])
    assert "approval" in mail.home.local().refusal("mail_apply", plan=changed["plan"])
    assert mail.client.call("mail_apply", plan=changed["plan"])["changed"] == 1


def test_a_scheduled_plan_can_be_approved_at_a_terminal_before_anything_lists_it(mail):
    rule(mail.client, "create", query="sale", then="archive", every_minutes=15)
    rule(mail.client, "enable")
    mail.sync()
    (plan,) = waiting(mail)
    code, screen = converse(mail.home, ["approve", plan["plan"]], [("Approve?", "y")])
    assert code == 0 and "Move 2 messages" in screen
    assert mail.home.local().call("mail_apply", plan=plan["plan"])["changed"] == 2


def test_a_schedule_leaves_one_waiting_plan_whatever_other_rules_do(mail, monkeypatch):
    broken = {"name": "Broken", "query": "in:shops", "then": "star", "every_minutes": 15}
    mail.client.call("mail_rules", action="create", **broken)
    mail.client.call("mail_rules", action="enable", name="Broken")
    mail.witness.rename_folder("Folders/Shops", "Folders/Stores")
    rule(mail.client, "create", query="sale", then="archive", every_minutes=15)
    mail.sync()
    assert waiting(mail) == []
    rule(mail.client, "enable")
    mail.sync()
    mail.witness.deliver(Letter("New offer", "sale"))
    mail.sync()
    assert [plan["count"] for plan in waiting(mail)] == [2]
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 901)
    with mail.unchanged():
        mail.sync()
    assert [plan["count"] for plan in waiting(mail)] == [3]
    assert "Failed" in mail.client.call("mail_rules")["rules"][0]["last_result"]


def test_a_rule_is_edited_only_while_disabled_and_takes_its_plan_along(mail):
    rule(mail.client, "create", query="sale", then="move", target="shops")
    rule(mail.client, "enable")
    plan = rule(mail.client, "run")["plan"]
    assert "disable" in mail.client.refusal("mail_rules", action="delete", name="Sales")
    rule(mail.client, "disable")
    assert "target" not in rule(mail.client, "update", then="star")["rules"][0]
    mail.client.refusal("mail_apply", plan=plan)
    rule(mail.client, "delete")
    assert mail.client.call("mail_rules")["rules"] == []


def test_a_rule_keeps_to_the_scope_that_it_was_made_in(mail):
    rule(mail.home.local(Scope(folders=("INBOX",))), "create", query="sale", then="star")
    rule(mail.client, "enable")
    assert rule(mail.client, "run")["count"] == 1


def test_there_can_be_200_rules(mail):
    settings = {"action": "create", "query": "sale", "then": "star"}
    for number in range(200):
        mail.client.call("mail_rules", name=str(number), **settings)
    assert "200 rules" in mail.client.refusal("mail_rules", name="One more", **settings)


def test_a_rule_that_could_not_run_is_not_saved(mail):
    for settings in (
        {"then": "trash"},
        {"query": "is:nonsense", "then": "trash"},
        {"query": "sale", "then": "move", "target": "Nowhere"},
        {"query": "sale", "then": "trash", "every_minutes": 5},
        {"query": "sale", "then": "trash", "every_minutes": 7 * 24 * 60 + 1},
        {"query": "sale", "then": "trash", "protect": ["word"] * 1_001},
    ):
        mail.client.refusal("mail_rules", action="create", name="Sales", **settings)
    assert mail.client.call("mail_rules")["rules"] == []


def test_a_rules_plan_waits_for_seven_days_and_an_approved_one_goes_on_for_one(mail, monkeypatch):
    now, day = time.time(), 86_400
    plan = rule(mail.client, "create", query="sale", then="star", enable=True)["plan"]
    monkeypatch.setattr(time, "time", lambda: now + 7 * day + 60)
    assert "expired" in mail.client.refusal("mail_apply", plan=plan)
    monkeypatch.setattr(time, "time", lambda: now + 7 * day - 60)
    assert mail.client.call("mail_apply", plan=plan)["changed"] == 2
    monkeypatch.setattr(time, "time", lambda: now + 8 * day - 120)
    assert mail.home.local().call("mail_apply", plan=plan)["remaining"] == 0
    monkeypatch.setattr(time, "time", lambda: now + 8 * day)
    assert "expired" in mail.client.refusal("mail_apply", plan=plan)


def test_a_scheduled_plan_needs_approval_and_one_that_replaces_it_needs_its_own(mail, monkeypatch):
    unasking = mail.home.local()
    first = rule(mail.client, "create", query="sale", then="trash", every_minutes=15, enable=True)
    converse(mail.home, ["approve", first["plan"]], [("Approve?", "y")])
    mail.witness.deliver(Letter("Bank", "sale"))
    mail.sync()
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    with mail.unchanged():
        mail.sync()
        (second,) = waiting(mail)
        assert "withdrawn" in unasking.refusal("mail_apply", plan=first["plan"])
        assert "approval" in unasking.refusal("mail_apply", plan=second["plan"])
