"""Incidents on the pages. tests/stack/test_dashboard.py runs the commands that they offer."""

import shlex
from datetime import timedelta

from playwright.sync_api import expect

from lakepact.model.timestamps import iso
from tests.dashboard.bad_load import YESTERDAY


def card(page):
    return page.locator(".incident", has_text="billing.payments")


def change_billings_part(site, **changes):
    index = site.read("index.json")
    (incident,) = [listed for listed in index["incidents"] if listed["table"] == "billing.payments"]
    incident["objects"][0] |= changes
    site.write("index.json", index)
    return incident


def test_one_load_under_two_teams_is_one_incident_on_the_first_screen(visit, page):
    page.set_viewport_size({"width": 1280, "height": 800})
    found = card(visit())
    expect(found.locator(".load")).to_be_in_viewport()
    expect(found.locator(".load")).to_contain_text(f"{YESTERDAY:%a %F} and 2 earlier · mostly where app is ios")
    billing, treasury = found.locator(".team").all()
    expect(billing).to_contain_text("oncall@example.com acknowledged")
    expect(billing).to_contain_text("Rolling it back")
    expect(treasury).to_have_text("treasury · Treasury not acknowledged")
    expect(found.get_by_role("link", name="Revenue reporting")).to_be_visible()
    found.get_by_role("link", name="billing.payments").click()
    expect(page.locator(".broken")).to_have_count(4)
    expect(visit("?team=treasury").locator(".incident")).to_have_count(1)
    expect(visit("incidents/gone").locator("h1")).to_have_text("No such open incident")


def test_a_command_is_quoted_for_the_shell_and_offered_only_to_the_team(visit, copied):
    name, reason = "pay; echo $(id) 'x'", 'it\'s "late" `again` & more'
    incident = change_billings_part(copied, contract=name, watched=[str(YESTERDAY)])
    found = card(visit("", copied))
    found.get_by_text("Acknowledge or snooze").click()
    found.get_by_label("Team").select_option("billing")
    found.get_by_label("Reason").fill(reason)
    ack = ["lakepact", "ack", incident["id"], "--reason", reason]
    assert [*map(shlex.split, found.locator(".copyable code").all_text_contents()[:3])] == [
        [*ack, "--team", "billing"],
        ["lakepact", "snooze", name, "--for", "4h", "--reason", reason, "--team", "billing"],
        [*ack, "--expected", "--team", "billing"],
    ]
    change_billings_part(copied, can_respond=False)
    found.page.clock.fast_forward(6000)
    expect(found.locator(".copyable")).to_contain_text(["--team treasury"] * 2)
    expect(found.locator(".copyable")).to_have_count(2)
    expect(found.get_by_label("Reason")).to_have_value(reason)


def test_a_snooze_stops_counting_when_it_ends_even_if_the_stack_has_stopped(visit, copied, showcase):
    times = {"at": iso(showcase.made_at), "until": iso(showcase.made_at + timedelta(hours=1))}
    snooze = {"action": "snooze", "target": "payments", "by": "a", "reason": "b", "upload": "c", "expected": False}
    change_billings_part(copied, responses=[snooze | times], muted=f"snoozed until {times['until']}")
    billing = card(visit("", copied)).locator(".team").first
    expect(billing).to_contain_text("a snoozed payments")
    expect(billing).not_to_contain_text("not acknowledged")
    billing.page.clock.fast_forward("01:01:00")
    expect(billing).to_contain_text("Ended")
    expect(billing).to_contain_text("not acknowledged")


def test_a_new_incident_says_that_its_contract_was_already_broken_and_points_upstream(visit, copied, showcase):
    upstream = {"id": "1", "contract": "raw", "table": "raw.events", "period": "2026-06-01"}
    change_billings_part(copied, upstream=upstream)
    index = copied.read("index.json")
    earlier = {"shown_since": iso(showcase.made_at - timedelta(days=5))}
    copied.write("index.json", index | {"contracts": [contract | earlier for contract in index["contracts"]]})
    found = card(visit("", copied))
    expect(found.locator(".when")).to_contain_text("broken for 5 days")
    expect(found.locator(".upstream")).to_have_text(
        "Look upstream first: raw.events also broke in the load of Mon 2026-06-01."
    )
