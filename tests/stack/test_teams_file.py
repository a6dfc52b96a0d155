"""A teams.yaml that is refused never leaves the lake open to every team."""

import yaml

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
