"""Small products and contracts, as maps."""

import json

from lakepact.documents.document import read_document
from tests.support.contracts import HEADER


def product(name, inputs=(), outputs=(), **more):
    """An output is a contract's id, or that and the ids of its inputContracts."""
    outputs = [(output, ()) if isinstance(output, str) else output for output in outputs]
    return {
        "apiVersion": "v1.0.0",
        "kind": "DataProduct",
        "id": name,
        "status": "active",
        "inputPorts": [{"name": f"from-{source}", "version": "1", "contractId": source} for source in inputs],
        "outputPorts": [
            {
                "name": f"to-{output}",
                "version": "1",
                "contractId": output,
                "inputContracts": [{"id": source, "version": "1"} for source in sources],
            }
            for output, sources in outputs
        ],
        **more,
    }


def contract(name, *properties, **more):
    columns = properties or [{"name": "id", "logicalType": "integer", "required": True}]
    return {**HEADER, "id": name, "schema": [{"name": "t", "properties": [*columns]}], **more}


def document(content):
    return read_document(json.dumps(content).encode(), f"{content['id']}.json")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1))
    return path
