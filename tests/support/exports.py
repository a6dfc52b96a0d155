"""Export a contract, import it again, and compare all that decides a verdict."""

from jsonschema import validators

from lakepact.contracts.compiler import compile_contract
from lakepact.contracts.diff.signatures import Signer
from lakepact.contracts.export import exported
from lakepact.documents.document import read_document
from lakepact.documents.standard import standard
from lakepact.documents.writing import as_json, as_yaml
from lakepact.model.targets import Unresolved


def checks_of(contract):
    found = {
        clause.id: (
            *(clause.enforcement, clause.drifted, clause.added, clause.snoozed_until, clause.object.name),
            *(Signer().check(check), check.dimension, check.in_percent, check.schedule, check.quarantines),
        )
        for clause in contract.clauses
        if (check := clause.check)
    }
    for suite in contract.suites:
        of = suite.object
        found[of.name] = (
            None if isinstance(of.target, Unresolved) else of.target,
            suite.schedule,
            Signer().sign(of.slice),
        )
        for field in [field for field in of.walk() if field.role == "member" or field.logical_type]:
            types = field.logical_type, field.physical_type, field.admits_timestamps, field.date_format, field.timezone
            found[of.scope_of(field)] = (field.column, field.is_sensitive, field.settings.texts("nullValues"), *types)
    return found


def reimported(contract, compile_context):
    """Asserts that, as YAML and as JSON, it is valid by the standard's own schema and has the same checks."""
    document = exported(contract)
    schema = standard("odcs", document["apiVersion"].removeprefix("v")).schema
    validators.validator_for(schema)(schema).validate(document)
    for write in (as_json, as_yaml):
        again = compile_contract(read_document(write(document).encode(), "export"), compile_context)
        assert checks_of(again) == checks_of(contract)
        assert exported(again) == document or contract.document.family == "datacontract"
    return again
