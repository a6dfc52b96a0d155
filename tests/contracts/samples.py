"""Documents that are both read and exported."""

from lakepact.documents.document import read_document

ORDERS = """
properties:
  - {name: id, logicalType: integer, unique: true}
  - {name: email, logicalType: string, required: true}
  - {name: amount, logicalType: number, logicalTypeOptions: {minimum: 0}}
quality:
  - {id: size, metric: rowCount, mustBeGreaterThan: 10}
  - {type: text, description: Looks right}
"""


EVERY_FORM = """checks:
  - {id: small, predicate: amount < 1000}
  - {id: named, column: amount, predicate: '{column} < 1000', threshold: 0.25}
  - {id: ranged, column: amount, values: {minimum: 0, maximum: 100}, severity: critical}
  - {id: mails, column: email, values: {format: email}}
  - {id: nulls, column: email, metric: nullValues, mustBeLessThan: 10, unit: percent, severity: warn}
  - {id: total, query: 'SELECT count(*) FROM {object} WHERE email IS NOT NULL', mustBe: 3}
  - {id: gx, column: id, engine: great-expectations, implementation: {type: expect_column_values_to_be_unique}}
"""
LEGACY = """
dataContractSpecification: 1.2.0
id: old
info: {title: Old, version: 1.0.0, owner: sales}
terms: {usage: any}
servers: {lake: {type: glue, account: '1', database: shop}}
definitions:
  node: {type: object, fields: {child: {$ref: '#/definitions/node'}}}
models:
  orders:
    primaryKey: [id, line]
    additionalFields: false
    fields:
      id: {type: text, format: uuid, pii: true, references: others.id}
      line: {type: int, minimum: 1, maxLength: 3, colour: red}
      price: {type: decimal, precision: 9, scale: 2, enum: ['1.50']}
      tags: {type: array, items: {type: string, minLength: 1}}
      tree: {$ref: '#/definitions/node'}
      far: {$ref: 'https://a.example/d.yaml'}
    quality: [{type: sql, query: 'SELECT count(*) FROM orders', mustBeGreaterThanOrEqualTo: 1}]
  others: {fields: {id: {type: text}}}
servicelevels:
  freshness: {threshold: PT6H}
  latency: {threshold: 1h}
quality: {type: SodaCL, specification: {}}
"""


def suite_text(body="", name="tuning", head="contract: case"):
    return f"kind: Suite\nid: {name}\n{head}\n{body}"


def suite_file(body="", name="tuning", head="contract: case"):
    return read_document(suite_text(body, name, head).encode(), f"{name}.yaml")
