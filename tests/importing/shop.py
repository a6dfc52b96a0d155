"""A dbt project that uses what a project's files can say about a table. Real dbt parses it."""

FILES = {
    "shop/dbt_project.yml": """
name: shop
profile: recorded
model-paths: [sql]
models:
  shop:
    +materialized: table
    marts: {+tags: [mart], +group: finance}
    old: {+enabled: false}
data_tests:
  shop:
    staging: {+severity: warn}
""",
    "shop/sql/marts/orders.sql": "{{ config(alias='fct_orders', tags=['daily']) }} select 1 as id",
    "shop/sql/marts/people_v1.sql": "select 1 as id",
    "shop/sql/marts/people_v2.sql": "select 1 as id",
    "shop/sql/staging/plain.sql": "select 1 as id",
    "shop/sql/staging/inner.sql": "{{ config(materialized='ephemeral') }} select 1 as id",
    "shop/sql/old/retired.sql": "select 1 as id",
    "shop/sql/old/schema.yml": "models: [{name: retired, columns: [{name: id, tests: [unique]}]}]",
    "shop/sql/empty.yml": "# nothing yet\n",
    "shop/sql/notes.md": "{% docs orders %}\nOne row for each order.\n{% enddocs %}",
    "shop/seeds/countries.csv": "code\nNO\n",
    "shop/macros/even.sql": "{% test even(model, column_name) %} select 1 where false {% endtest %}",
    "shop/tests/no_future.sql": "{{ config(severity='warn') }}\nselect * from {{ ref('orders') }} where id > 90; ",
    "shop/tests/looped.sql": "{% for n in [1] %} select * from {{ ref('orders') }} {% endfor %}",
    "shop/sql/marts/schema.yml": """
groups: [{name: finance, owner: {name: Finance, email: finance@example.com}}]
models:
  - name: orders
    description: "{{ doc('orders') }}"
    config: {contract: {enforced: true}}
    constraints:
      - {type: primary_key, columns: [id, line]}
      - {type: check, name: positive, expression: amount > 0}
      - {type: foreign_key, columns: [person, country], to: "ref('people', v=1)", to_columns: [id, country]}
    columns:
      - {name: id, data_type: int, constraints: [{type: not_null}], data_tests: [even]}
      - {name: line, data_type: int, data_tests: [{unique: {config: {enabled: false}}}]}
      - name: person
        data_type: int
        data_tests: [{relationships: {arguments: {to: ref('people'), field: id}}}]
      - name: country
        data_type: varchar(2)
        data_tests: [{test_name: relationships, arguments: {to: ref('countries'), field: code}}]
      - name: amount
        data_type: decimal(4,1)
        data_tests: [{accepted_values: {name: computed, arguments: {values: ["{{ 6 * 7 }}"]}}}]
  - name: people
    config: {meta: {owner: crm@example.com}}
    latest_version: 2
    columns:
      - {name: id, data_tests: [unique]}
      - {name: country, data_type: string}
      - {name: E-Mail, quote: true, config: {meta: {contains_pii: true}}, data_tests: [not_null]}
    versions:
      - {v: 1, columns: [{include: all, exclude: [E-Mail]}]}
      - {v: 2}
""",
    "shop/sql/staging/sources.yml": """
sources:
  - name: raw
    schema: landing
    config:
      loaded_at_field: loaded
      freshness: {warn_after: {count: 90, period: minute}, error_after: {count: 1, period: day}}
    tables:
      - name: orders
        identifier: orders_raw
        columns: [{name: id, data_tests: [{relationships: {arguments: {to: "source('raw', 'still')", field: id}}}]}]
      - {name: still, config: {freshness: null}}
      - {name: patient, config: {freshness: {error_after: null, filter: id = 1}}}
      - {name: texts, config: {loaded_at_field: "cast(loaded as timestamp)"}}
""",
}
