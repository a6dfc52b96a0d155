"""Enough of IAM to judge the templates' own policies. What it does not know raises, so that nothing passes unread."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from tests.support.aws_calls import Need


def as_list(value):
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Grant:
    """One action of one statement."""

    action: str
    resources: tuple
    conditions: tuple = ()  # an operator, a key and its values

    def allows(self, need: Need, *about_caller):
        context = dict([*need.context, *about_caller])

        def filled(text):
            """IAM's policy variables. One that has no value matches nothing."""
            for key, (value, *_) in context.items():
                text = text.replace(f"${{{key}}}", value)
            return text

        return (
            need.action == self.action
            and any(fnmatchcase(need.resource, filled(resource)) for resource in self.resources)
            and all(_holds(how, context.get(key, ()), [*map(filled, wanted)]) for how, key, wanted in self.conditions)
        )


def _holds(operator, given, wanted):
    match operator:
        case "StringEquals":
            return any(value in wanted for value in given)
        case "StringLike":
            return any(fnmatchcase(value, pattern) for value in given for pattern in wanted)
        case "ForAllValues:StringEquals":
            return all(value in wanted for value in given)
        case "ForAllValues:StringLike":
            return all(_holds("StringLike", [value], wanted) for value in given)
    raise NotImplementedError(operator)


def grants_in(document):
    for statement in document["Statement"]:
        if statement["Effect"] == "Deny":  # only ever of Athena, which needs nothing in the stack's buckets
            assert statement["Condition"] == {"ForAnyValue:StringEquals": {"aws:CalledVia": "athena.amazonaws.com"}}
            continue
        assert statement.keys() <= {"Sid", "Effect", "Action", "Resource", "Condition"}
        conditions = statement.get("Condition", {}).items()
        flat = tuple((how, key, tuple(as_list(values))) for how, keys in conditions for key, values in keys.items())
        for action in as_list(statement["Action"]):
            assert "*" not in action
            yield Grant(action, tuple(as_list(statement["Resource"])), flat)


def managed_policies(template):
    found = template.resources("AWS::IAM::ManagedPolicy")
    return {template.name(logical_id): [*grants_in(policy["PolicyDocument"])] for logical_id, policy in found}


def roles_in(template):
    """By function. SAM adds the rights to write logs and to read the function's own queue, which Lambda itself uses."""
    managed = managed_policies(template)
    return {
        logical_id: [
            grant
            for policy in function["Policies"]
            for grant in (managed[policy] if isinstance(policy, str) else grants_in(policy))
        ]
        for logical_id, function in template.functions()
    }
