"""Write small contracts, and read their results, in few words."""

import yaml

from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.documents.document import read_document

HEADER = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "case", "version": "1.0.0", "status": "active"}
AS_OF = "2026-06-15T12:00:00Z"
QUIET = ("pass", "metadata", "not_enforced")
ATHENA = {"server": "prod", "type": "athena", "schema": "sales", "stagingDir": "s3://results/"}


def contract_text(schema_object=None, **top):
    """The one object is named t. It may be given as YAML, and as just its list of properties."""
    found = yaml.safe_load(schema_object) if isinstance(schema_object, str) else schema_object
    found = {"properties": found} if isinstance(found, list) else found
    schema = {} if found is None else {"schema": [{"name": "t", **found}]}
    return yaml.safe_dump({**HEADER, **schema, **top}, sort_keys=False, allow_unicode=True)


def compiled(text, **compile_context):
    return compile_contract(read_document(text.encode(), "contract.yaml"), CompileContext(**compile_context))


def settings(**values):
    return [{"property": f"lakepact.{name}", "value": value} for name, value in values.items()]


class Results(dict):
    """Clause results by id."""

    def __init__(self, report):
        super().__init__({clause.id: clause for clause in report.clauses})
        self.report = report

    def of(self, clause_id):
        return self[clause_id].state, self[clause_id].observed

    @property
    def not_passing(self):
        return {key: (clause.state, clause.observed) for key, clause in self.items() if clause.state not in QUIET}
