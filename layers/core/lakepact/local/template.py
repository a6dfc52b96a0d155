"""Read template.yaml, and work out the names that CloudFormation would give its resources on the local cloud."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import yaml

from lakepact.formats import Json
from lakepact.local.assets import ROOT
from lakepact.local.cloud import ACCOUNT, REGION
from lakepact.results.paths import digest

_ARNS = {
    "AWS::S3::Bucket": "arn:aws:s3:::{}",
    "AWS::SQS::Queue": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{{}}",
    "AWS::DynamoDB::Table": f"arn:aws:dynamodb:{REGION}:{ACCOUNT}:table/{{}}",
    "AWS::SNS::Topic": f"arn:aws:sns:{REGION}:{ACCOUNT}:{{}}",
    "AWS::IAM::Role": f"arn:aws:iam::{ACCOUNT}:role/{{}}",
    "AWS::Events::Rule": f"arn:aws:events:{REGION}:{ACCOUNT}:rule/{{}}",
    "AWS::Events::EventBus": f"arn:aws:events:{REGION}:{ACCOUNT}:event-bus/{{}}",
}
_VARIABLE = re.compile(r"\$\{([^!}][^}]*)\}")
_NO_VALUE = object()


class _Loader(yaml.SafeLoader):
    pass


def _intrinsic(loader: _Loader, name: str, node: yaml.Node) -> Json:
    return {
        f"!{name}": loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value
    }


_Loader.add_multi_constructor("!", _intrinsic)


def _default_of(parameter: Json) -> Any:
    default = parameter.get("Default")
    return default.split(",") if default is not None and parameter["Type"] == "CommaDelimitedList" else default


def variables_of(function: Json) -> dict[str, str]:
    return {name: str(value) for name, value in function.get("Environment", {}).get("Variables", {}).items()}


@cache
def _read(file: str) -> Json:
    return dict(yaml.load((ROOT / file).read_bytes(), _Loader))


class Template:
    def __init__(self, stack_name: str, cloud_url: str, parameters: Json, file: str = "template.yaml") -> None:
        self._source = _read(file)
        self._stack_name, self._cloud_url = stack_name, cloud_url
        self._values = {
            **{name: _default_of(parameter) for name, parameter in self._source["Parameters"].items()},
            **parameters,
            "AWS::StackName": stack_name,
            "AWS::StackId": f"stack/{stack_name}/{digest(stack_name, length=8)}-0",
            "AWS::AccountId": ACCOUNT,
            "AWS::Region": REGION,
            "AWS::Partition": "aws",
            "AWS::NoValue": _NO_VALUE,
        }

    def resources(self, kind: str) -> Iterator[tuple[str, Json]]:
        """Each one's logical id, and its properties with every intrinsic function worked out."""
        for logical_id, resource in self._source["Resources"].items():
            if resource["Type"] == kind and ("Condition" not in resource or self._holds(resource["Condition"])):
                yield logical_id, self._resolved(resource.get("Properties", {}))

    def functions(self) -> Iterator[tuple[str, Json]]:
        """With SAM's Globals applied."""
        shared = self._resolved(self._source["Globals"]["Function"])
        for logical_id, own in self.resources("AWS::Serverless::Function"):
            variables = variables_of(shared) | variables_of(own)
            layers = shared.get("Layers", []) + own.get("Layers", [])
            yield logical_id, {**shared, **own, "Environment": {"Variables": variables}, "Layers": layers}

    def outputs(self) -> dict[str, str]:
        return {name: self._resolved(output["Value"]) for name, output in self._source["Outputs"].items()}

    def name(self, logical_id: str) -> str:
        properties = self._source["Resources"][logical_id].get("Properties", {})
        given = properties.get("Name") or properties.get("DatabaseInput", {}).get("Name")
        return str(self._resolved(given)) if given else f"{self._stack_name}-{logical_id.lower()}"

    def ref(self, logical_id: str) -> str:
        return str(self._value(logical_id))

    def queue_url(self, name: str) -> str:
        return f"{self._cloud_url}/{ACCOUNT}/{name}"

    def _value(self, reference: str) -> Any:
        if reference in self._values:
            return self._values[reference]
        logical_id, _, attribute = reference.partition(".")
        if logical_id.endswith("FunctionRole"):  # SAM makes it
            return _ARNS["AWS::IAM::Role"].format(f"{self._stack_name}-{logical_id.lower()}")
        kind, name = self._source["Resources"][logical_id]["Type"], self.name(logical_id)
        if attribute.startswith("Outputs."):
            return ""  # a nested application is not deployed here
        if attribute in ("QueueName", "DomainName"):
            return name
        if attribute or kind == "AWS::SNS::Topic":
            return _ARNS[kind].format(name)
        return self.queue_url(name) if kind == "AWS::SQS::Queue" else name

    def _holds(self, condition: str) -> bool:
        return bool(self._resolved(self._source["Conditions"][condition]))

    def _resolved(self, node: Any) -> Any:
        if isinstance(node, list):
            return [item for item in map(self._resolved, node) if item is not _NO_VALUE]
        if not isinstance(node, dict):
            return node
        if "!If" in node:
            condition, then, otherwise = node["!If"]
            return self._resolved(then if self._holds(condition) else otherwise)
        members = ((key, self._resolved(value)) for key, value in node.items())
        return self._applied({key: value for key, value in members if value is not _NO_VALUE})

    def _applied(self, node: Json) -> Any:
        match node:
            case {"!Ref": reference} | {"!GetAtt": reference}:
                return self._value(reference)
            case {"!Sub": given}:
                text, own = (given, {}) if isinstance(given, str) else given
                filled = _VARIABLE.sub(lambda name: str(own[name[1]] if name[1] in own else self._value(name[1])), text)
                return filled.replace("${!", "${")
            case {"!Equals": [left, right]}:
                return left == right
            case {"!Not": [holds]}:
                return not holds
            case {"!Join": [separator, parts]}:
                return separator.join(parts)
            case {"!Split": [separator, text]}:
                return text.split(separator)
            case {"!Select": [index, parts]}:
                return parts[index]
            case plain:
                return plain
