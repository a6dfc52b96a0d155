"""The publisher that a stack and `check --out` share, on each kind of bucket that needs no server."""

import pytest

from lakepact.contracts.diff.matching import Renames
from lakepact.errors import Refused
from lakepact.monitoring.compliance import ComplianceInputs
from lakepact.monitoring.history import History
from lakepact.monitoring.models import Compliance
from lakepact.monitoring.publisher import EarlierVersion, Publication, Publisher
from lakepact.monitoring.record_store import RecordStore
from lakepact.storage.folder import FolderBucket
from lakepact.storage.memory import MemoryBucket
from tests.monitoring.runs import clause_result, run_record
from tests.support.contracts import compiled, contract_text

COMPLIANCE = "contracts/shop/case.json"


@pytest.fixture(params=["memory", "folder"])
def bucket(request, tmp_path):
    return MemoryBucket() if request.param == "memory" else FolderBucket(tmp_path)


def named(name):
    return compiled(contract_text({"name": name, "id": "one", "properties": [{"name": "id", "required": True}]}))


def run(contract, day, state):
    name = contract.suites[0].name
    return run_record(name, f"2026-03-0{day}T06:00:00Z", [clause_result(f"{name}.id:required", state)], contract)


def publisher(bucket, contract, *earlier):
    versions = {old.document.fingerprint: EarlierVersion.of(old, Renames.between(old, contract)) for old in earlier}
    return Publisher(RecordStore(bucket), "shop", contract, versions.get)


def publish(bucket, contract, runs, *earlier):
    publication = Publication(ComplianceInputs(runs), past_objects=["t", "u"])
    return publisher(bucket, contract, *earlier).publish(lambda: publication)[0]


def states(bucket, name):
    history = RecordStore(bucket).read(f"history/shop/case/{name}.json", History)
    return history and history.clauses[f"{name}.id:required"].runs.states


def test_what_is_published_reads_back_equal(bucket):
    compliance = publish(bucket, named("t"), [run(named("t"), 1, "fail")])
    assert (RecordStore(bucket).read(COMPLIANCE, Compliance), compliance.state) == (compliance, "fail")


def test_history_follows_an_object_that_is_renamed_and_renamed_back(bucket):
    t, u = named("t"), named("u")
    publish(bucket, t, [run(t, 1, "fail")])
    assert publish(bucket, u, [run(u, 2, "warn")], t).former_suites == []
    assert (states(bucket, "t"), states(bucket, "u")) == (None, "fw")
    publish(bucket, t, [run(t, 3, "pass")], u)
    assert (states(bucket, "t"), states(bucket, "u")) == ("fwp", None)


def test_a_publisher_that_is_overtaken_gathers_again(bucket):
    contract = named("t")
    runs = [run(contract, 1, "pass")]

    def gather():
        publication = Publication(ComplianceInputs(list(runs)))
        if len(runs) == 1:
            runs.append(run(contract, 2, "fail"))
            publish(bucket, contract, runs)
        return publication

    publisher(bucket, contract).publish(gather)
    assert (RecordStore(bucket).read(COMPLIANCE, Compliance).state, states(bucket, "t")) == ("fail", "pf")


def test_a_damaged_history_is_named_and_a_rebuild_replaces_it(bucket):
    t, u = named("t"), named("u")
    bucket.write("history/shop/case/u.json", b'{"format_version": 1, "runs": 3}')
    with pytest.raises(Refused, match=r"history/shop/case/u\.json is damaged: at \$\.runs"):
        publish(bucket, u, [])
    publisher(bucket, u, t).rebuild_histories(["t", "u"], [run(u, 2, "pass"), run(t, 1, "fail")])
    assert (states(bucket, "t"), states(bucket, "u")) == (None, "fp")
