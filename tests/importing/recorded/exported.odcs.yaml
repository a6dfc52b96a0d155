apiVersion: v3.2.0
kind: DataContract
id: recorded
version: 1.0.0
team: {members: [{username: data@example.com, role: owner}]}
schema:
  - name: shops
    description: "Not run: {{ 1 / 0 }} {% raw"
    properties:
      - {name: id, logicalType: integer, primaryKey: true, logicalTypeOptions: {exclusiveMinimum: 1, maximum: 7}}
      - name: town
        physicalName: city
        logicalType: string
        enum: [{value: Oslo}, {value: oslo}, {value: O'Hare}, {value: ""}, {value: " "}]
        logicalTypeOptions: {minLength: 1, maxLength: 6}
      - {name: zone, logicalType: string, unique: true, customProperties: [{property: lakepact.severity, value: warn}]}
      - {name: is_open, logicalType: boolean, enum: [{value: true}, {value: false}]}
    quality:
      - {id: named, type: custom, engine: lakepact, implementation: {predicate: town <> 'x'}}
      - {id: named-or-null, type: custom, engine: lakepact, implementation: {predicate: town <> 'x', nulls: pass}}
      - {id: jinja, type: custom, engine: lakepact, implementation: {predicate: "zone <> '{{ 1 }}'", nulls: pass}}
  - name: sales
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - {name: shop, logicalType: integer, primaryKey: true, relationships: [{to: shops.id}]}
      - {name: boss, logicalType: integer, relationships: [{to: sales.id}], logicalTypeOptions: {multipleOf: 2}}
      - name: code
        logicalType: string
        logicalTypeOptions: {pattern: '^\w(-\d+|es)$'}
        quality:
          - {id: few-nulls, metric: nullValues, mustBeLessThan: 3}
          - {id: share-of-nulls, metric: nullValues, unit: percent, mustBeLessThan: 25}
          - {id: surplus, metric: duplicateValues, mustBe: 3}
          - {id: stand-ins, metric: missingValues, arguments: {missingValues: ["yes"]}, mustBe: 3}
          - {id: late-nulls, metric: nullValues, arguments: {where: id > 6}, mustBe: 0, severity: warning}
      - {name: total, logicalType: number, logicalTypeOptions: {minimum: -5.5}}
      - {name: day, logicalType: date, logicalTypeOptions: {minimum: "2024-01-02"}}
      - {name: seen, logicalType: timestamp, logicalTypeOptions: {maximum: "2024-01-07T06:00:00Z"}}
      - {name: low}
      - {name: high}
      - {name: Side Note, logicalType: string, required: true, logicalTypeOptions: {format: email}}
    relationships: [{id: pair, from: [sales.id, sales.boss], to: [sales.id, sales.shop]}]
    quality:
      - {id: size, metric: rowCount, mustBeBetween: [1, 8]}
      - {id: pairs, metric: duplicateValues, arguments: {properties: [low, high]}, mustBe: 0}
      - {id: mean, type: sql, query: "SELECT avg(total) FROM {object}", mustBeGreaterThan: 22}
      - {id: both, type: sql, query: "WITH s AS (SELECT id FROM shops) SELECT count(*) FROM s JOIN sales USING (id)", mustBe: 6}
      - {id: picked, type: custom, engine: lakepact, implementation: {failedRows: "SELECT * FROM {object} WHERE low > high"}}
      - id: grouped
        type: custom
        engine: lakepact
        implementation: {failedRows: "SELECT code FROM {object} GROUP BY 1 HAVING count(*) > 2", where: id > 1}
      - {id: levels, type: custom, engine: soda, implementation: "missing_count(low): {warn: when > 1, fail: when > 3}"}
      - id: top
        type: custom
        engine: great-expectations
        implementation: {type: expect_column_max_to_be_between, kwargs: {column: total, max_value: 99}}
      - {id: prose, type: text, description: Reviewed each quarter}
  - name: nothing
    properties: [{name: id}]
    quality: [{id: sum, type: sql, query: "SELECT sum(id) FROM {object}", mustBeLessThan: 5}]
slaProperties:
  - {id: hourly, property: latency, value: 90, unit: m, element: sales.seen}
  - {id: ever, property: latency, value: 100, unit: y, element: sales.day}
