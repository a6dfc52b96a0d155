"""On drawn contracts, the file of failing rows and `accept` find as many offenders as the oracle, on each engine."""

from collections import Counter
from pathlib import Path

import yaml
from hypothesis import Phase

from lakepact.checks.metrics import Duplicates
from tests.agreement.oracle import AS_OF, UNSPECIFIED, answers
from tests.agreement.test_agreement import for_each_example
from tests.failed_rows.conftest import Project
from tests.support.contracts import compiled


def test_the_rows_that_are_listed_are_those_that_the_oracle_counts(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_of, compared = ["--as-of", AS_OF.isoformat()], []

    def agree(example):
        project = Project(engine)
        project.contract(None, **yaml.safe_load(example.text))
        for name, query in example.queries.items():
            project.data(query, name)
        listed = Counter(
            key for row in project.failed_rows(*as_of, columns="lakepact_clauses") for key in row["lakepact_clauses"]
        )
        checks = {key: check for suite in compiled(example.text).suites for key, check in suite.checks.items()}
        for key, (state, observed) in answers(example).items():
            if state == "pass":
                assert key not in listed
            elif state == "fail" and checks[key].metric.counts_rows and observed not in (UNSPECIFIED, None):
                if checks[key].in_percent or isinstance(checks[key].metric, Duplicates):  # a key's first copy is listed
                    assert bool(listed[key]) == bool(observed), key
                else:
                    assert listed[key] == observed, key
                compared.append(key)
        Path("known.yaml").unlink(missing_ok=True)
        for key in sorted(listed)[:1]:
            done = project.accept(key, *as_of, until="2999-01-01")
            assert done.exit_code in (0, 2), done.output
            assert done.exit_code or project.clause(key, *as_of)["state"] == "warn"

    for_each_example(agree, 6 if engine.name == "duckdb" else 1, [Phase.generate])
    assert compared
