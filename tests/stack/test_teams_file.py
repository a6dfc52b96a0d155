"""A teams.yaml that is refused never leaves the lake open to every team."""

import yaml

from lakepact.stack import teams
from tests.stack.shop import FILE


def test_no_team_may_check_anything_while_the_only_teams_file_is_a_refused_one(stack, shop):
    stack.send(FILE, shop.contract())
    for _ in ("the first upload", "an upload after a deletion"):
        receipt = stack.send("teams.yaml", "teams: {sales: {database: [other]}}")
        assert "no team may check any table" in receipt["diagnostics"][-1]["message"]
        assert stack.states() == {"case": "unverified"}
        stack.delete("teams.yaml")
        stack.finish()
        assert stack.states() == {"case": "pass"}
    stack.send("teams.yaml", "teams: [")
    stack.send("teams.yaml", yaml.safe_dump({"teams": {"sales": {"databases": [shop.database]}}}))
    stack.send("teams.yaml", "teams: [")
    assert stack.states() == {"case": "pass"}


def test_a_file_that_was_accepted_in_another_encoding_stays_in_force(stack, shop, monkeypatch):
    stack.send(FILE, shop.contract())
    text = f"teams: {{sales: {{databases: [{shop.database}]}}}}  # Köln"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(teams, "decode", lambda raw: raw.decode("cp1252"))
        assert stack.send("teams.yaml", text.encode("cp1252"))["accepted"]
    stack.sweep()
    stack.check_again()
    assert stack.states() == {"case": "pass"}
