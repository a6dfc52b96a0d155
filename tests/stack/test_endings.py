"""What happens to checks and incidents when a file, a clause or a contract goes."""

import pytest

from tests.stack.shop import FILE, REQUIRED
from tests.support.stacks import travel

NEWER = "contracts/sales/case_2.yaml"  # after FILE, since uploads within one second are ordered by key


def test_deleting_the_newer_file_puts_the_older_in_force_again(stack, shop):
    stack.send(FILE, shop.contract(REQUIRED))
    stack.send(NEWER, shop.contract(REQUIRED, version="2.0.0"))
    listener = stack.listen()
    stack.delete(NEWER)
    stack.finish()
    assert (stack.states(), len(stack.expressions()), listener.alerts()) == ({"case": "fail"}, 1, [])
    compliance = stack.compliance("case")
    assert [version["version"] for version in compliance["versions"]] == ["1.0.0", "2.0.0", "1.0.0"]
    assert (compliance["version"], stack.incidents("case")) == ("1.0.0", [("t.id:required", True)])


@pytest.mark.parametrize("how", ["deleted", "retired", "clause dropped", "unverified clause dropped"])
def test_an_incident_whose_subject_has_gone_is_not_resolved(stack, shop, how, monkeypatch):
    mistyped = [{"name": "id", "quality": [{"type": "sql", "query": "SELECT count(*) FROM tt", "mustBe": 0}]}]
    stack.send(FILE, shop.contract(mistyped if how.startswith("unverified") else REQUIRED))
    travel(monkeypatch, seconds=2)  # runs are told apart by their times, in whole seconds
    stack.check_again()
    listener = stack.listen()
    if how == "deleted":
        stack.delete(FILE)
        stack.finish()
    elif how == "retired":
        stack.send(FILE, shop.contract(REQUIRED, version="2.0.0", status="retired"))
    else:
        stack.send(FILE, shop.contract("[{name: id}]", version="2.0.0"))
    (alert,) = listener.alerts()
    assert alert["event"] == "closed"
    assert "no longer checked" in alert["headline"]
    assert "resolved" not in alert["text"]
