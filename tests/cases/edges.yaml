- name: Great Expectations on nulls, sets and ranges
  object:
    properties: [{name: n, logicalType: integer}]
    quality:
      - {id: not_null, <<: &ge {type: custom, engine: great-expectations}, implementation: {type: expect_column_values_to_not_be_null, kwargs: {column: n}}}
      - {id: all_null, <<: *ge, implementation: {type: expect_column_values_to_be_null, kwargs: {column: n}}}
      - {id: surplus, <<: *ge, implementation: {type: expect_column_values_to_be_unique, kwargs: {column: n}}}
      - {id: copies, <<: *ge, implementation: {type: expect_column_values_to_be_unique, kwargs: {column: n, mostly: 0.5}}}
      - {id: between, <<: *ge, implementation: {type: expect_column_values_to_be_between, kwargs: {column: n, minValue: 1, maxValue: 9, strictMax: true}}}
      - {id: in_set, <<: *ge, implementation: {type: expect_column_values_to_be_in_set, kwargs: {column: n, value_set: [2], mostly: 0.6}}}
      - {id: not_in_set, <<: *ge, implementation: {type: expect_column_values_to_not_be_in_set, kwargs: {column: n, value_set: [2, 7]}}}
      - {id: distinct_in, <<: *ge, implementation: {type: expect_column_distinct_values_to_be_in_set, kwargs: {column: n, value_set: [1, 2]}}}
      - {id: contains, <<: *ge, implementation: {type: expect_column_distinct_values_to_contain_set, kwargs: {column: n, value_set: [1, 3, 4]}}}
      - {id: of_type, <<: *ge, implementation: {type: expect_column_values_to_be_of_type, kwargs: {column: n, type_: int32}}}
      - {id: type_list, <<: *ge, implementation: {type: expect_column_values_to_be_in_type_list, kwargs: {column: n, type_list: [StringType, float64]}}}
      - {id: min, <<: *ge, implementation: {type: expect_column_min_to_be_between, kwargs: {column: n, min_value: 1, strict_min: true}}}
      - {id: max, <<: *ge, implementation: {type: expect_column_max_to_be_between, kwargs: {column: n, max_value: 9}}}
      - {id: mean, <<: *ge, implementation: {type: expect_column_mean_to_be_between, kwargs: {column: n, min_value: 3.2, max_value: 3.2}}}
      - {id: sum, <<: *ge, implementation: {type: expect_column_sum_to_be_between, kwargs: {column: n, max_value: 15}}}
      - {id: row_count, <<: *ge, implementation: {type: expect_table_row_count_to_be_between, kwargs: {min_value: 6, max_value: 6}}}
  data: {t: {sql: "SELECT unnest([1, 2, 2, 2, 9, NULL]) AS n"}}
  exit: 1
  expect:
    t:not_null: [fail, 1]
    t:all_null: [fail, 5]
    t:surplus: [fail, 2]
    t:copies: [fail, 3]
    t:between: [fail, 1]
    t:in_set: [pass, 2]
    t:not_in_set: [fail, 3]
    t:distinct_in: [fail, 1]
    t:contains: [fail, 2]
    t:of_type: pass
    t:type_list: fail
    t:min: [fail, 1]
    t:max: [pass, 9]
    t:mean: [pass, 3.2]
    t:sum: [fail, 16]
    t:row_count: [pass, 6]

- name: Great Expectations on text
  object:
    properties:
      - name: code
        logicalType: string
        quality:
          - {id: regex, <<: *ge, implementation: {type: expect_column_values_to_match_regex, kwargs: {regex: '^[a-z]+$'}}}
          - {id: not_regex, <<: *ge, implementation: {type: expect_column_values_to_not_match_regex, kwargs: {regex: 'b'}}}
          - {id: any_regex, <<: *ge, implementation: {type: expect_column_values_to_match_regex_list, kwargs: {regex_list: ['^a', '\d']}}}
          - {id: all_regexes, <<: *ge, implementation: {type: expect_column_values_to_match_regex_list, kwargs: {regex_list: ['^a', '\d'], match_on: all}}}
          - {id: no_regex, <<: *ge, implementation: {type: expect_column_values_to_not_match_regex_list, kwargs: {regex_list: ['^a', '\d']}}}
          - {id: lengths, <<: *ge, implementation: {type: expect_column_value_lengths_to_be_between, kwargs: {min_value: 2, max_value: 3}}}
          - {id: length, <<: *ge, implementation: {type: expect_column_value_lengths_to_equal, kwargs: {value: 2}}}
      - name: day
        logicalType: string
        quality: [{id: r, <<: *ge, implementation: {type: expect_column_values_to_match_strftime_format, kwargs: {strftime_format: '%d/%m/%Y'}}}]
      - name: body
        logicalType: string
        quality: [{id: r, <<: *ge, implementation: {type: expect_column_values_to_be_json_parseable, kwargs: {}}}]
  data:
    t:
      sql: >-
        FROM (VALUES ('ab', '14/06/2026', '{"a": [1]}'), ('ab1', '1/6/2026', 'null'), ('7', '30/02/2026', '[1,]'),
                     ('😀😀', '2026-06-14', 'NaN'), (NULL, NULL, ''), (NULL, NULL, '{} x'), (NULL, NULL, ' 1 '),
                     (NULL, NULL, '1 2'), (NULL, NULL, NULL)) v(code, day, body)
  exit: 1
  expect:
    t.code:regex: [fail, 3]
    t.code:not_regex: [fail, 2]
    t.code:any_regex: [fail, 1]
    t.code:all_regexes: [fail, 3]
    t.code:no_regex: [fail, 3]
    t.code:lengths: [fail, 1]
    t.code:length: [fail, 2]
    t.day:r: [fail, 2]
    t.body:r: [fail, 5]

- name: Great Expectations on several columns
  object:
    properties: [{name: a, logicalType: integer}, {name: b, logicalType: integer}]
    quality:
      - {id: greater, <<: *ge, implementation: {type: expect_column_pair_values_a_to_be_greater_than_b, kwargs: {column_A: a, column_B: b}}}
      - {id: equal, <<: *ge, implementation: {type: expect_column_pair_values_to_be_equal, kwargs: {column_A: a, column_B: b, ignore_row_if: either_value_is_missing}}}
      - {id: pairs, <<: *ge, implementation: {type: expect_column_pair_values_to_be_in_set, kwargs: {column_A: a, column_B: b, value_pairs_set: [[3, 1], [4, null]]}}}
      - {id: compound, <<: *ge, implementation: {type: expect_compound_columns_to_be_unique, kwargs: {column_list: [a, b]}}}
      - {id: within, <<: *ge, implementation: {type: expect_select_column_values_to_be_unique_within_record, kwargs: {column_list: [a, b]}}}
      - {id: total, <<: *ge, implementation: {type: expect_multicolumn_sum_to_equal, kwargs: {column_list: [a, b], sum_total: 4}}}
  data: {t: {sql: "FROM (VALUES (3, 1), (3, 1), (2, 2), (1, 5), (4, NULL), (NULL, NULL)) v(a, b)"}}
  exit: 1
  expect: {"t:greater": [fail, 3], "t:equal": [fail, 3], "t:pairs": [fail, 2], "t:compound": [fail, 1], "t:within": [fail, 1], "t:total": [fail, 2]}

- name: each kind of dataq rule
  object:
    properties: [{name: n, logicalType: integer}, {name: seen, logicalType: timestamp}]
    quality:
      - id: nulls
        type: custom
        engine: dataq
        implementation: {kind: expectation, expectation_type: expect_column_values_to_not_be_null, config: {column: n}, warn_threshold: '25', fail_threshold: '50'}
      - {id: fresh, type: custom, engine: dataq, implementation: {kind: freshness, config: {column: seen}, fail_threshold: 6}}
      - {id: volume, type: custom, engine: dataq, implementation: {kind: volume, config: {min_rows: 1, max_rows: 3}}}
  data: {t: {sql: "SELECT unnest([1, 2, 3, NULL]) AS n, TIMESTAMP '2026-06-15 06:00:00' AS seen"}}
  exit: 1
  expect: {"t:nulls": [warn, 1], "t:fresh": [fail, 6], "t:volume": [fail, 4]}

- name: string formats, each with three good values and then four bad ones
  object:
    properties:
      - {name: email, logicalType: string, logicalTypeOptions: {format: email}}
      - {name: uri, logicalType: string, logicalTypeOptions: {format: uri}}
      - {name: host, logicalType: string, logicalTypeOptions: {format: hostname}}
      - {name: v4, logicalType: string, logicalTypeOptions: {format: ipv4}}
      - {name: v6, logicalType: string, logicalTypeOptions: {format: ipv6}}
  data:
    t:
      sql: >-
        SELECT
          unnest(['a@example.com', 'o''neil+x@a.b.example', 'A.B@X-Y.example', 'a@b', 'a..b@example.com', 'a b@example.com', 'a@example.com' || chr(10)]) AS email,
          unnest(['https://example.com/a?b=%20#c', 'urn:isbn:1', 's3://bucket/key', '/relative', 'http://a b', 'http://a/%zz', '']) AS uri,
          unnest(['example.com', 'a', repeat('a', 63) || '.example.', '-a.example', 'a_b.example', repeat('a', 64), repeat('abc.', 64) || 'a']) AS host,
          unnest(['0.0.0.0', '192.0.2.1', '255.255.255.255', '256.0.0.1', '01.2.3.4', '1.2.3', '١.2.3.4']) AS v4,
          unnest(['::', '2001:DB8:0:0:0:0:0:1', '::ffff:192.0.2.1', '1::2::3', '1:2:3:4:5:6:7', '12345::', '1:2:3:4::5:6:7:8']) AS v6
  exit: 1
  expect: {"t.email:format": [fail, 4], "t.uri:format": [fail, 4], "t.host:format": [fail, 4], "t.v4:format": [fail, 4], "t.v6:format": [fail, 4]}

- name: the keys and values of a map
  object:
    properties:
      - name: m
        logicalType: map
        required: true
        map:
          key: {logicalType: string, logicalTypeOptions: {pattern: '^[a-z]+$'}}
          value: {logicalType: integer, required: true, unique: true, logicalTypeOptions: {minimum: 0}}
  data: {t: {sql: "FROM (VALUES (MAP {'a': 1, 'B': -1, 'C': -1}), (MAP {'a': NULL, 'b': 1}), (MAP {}), (NULL)) v(m)"}}
  exit: 1
  expect: {"t.m:required": [fail, 1], "t.m{key}:pattern": [fail, 1], "t.m{value}:required": [fail, 1], "t.m{value}:unique": [fail, 2], "t.m{value}:minimum": [fail, 1]}

- name: freshness in months counts calendar months, in the column's zone
  object:
    properties:
      - {name: closed, logicalType: date}
      - {name: late, logicalType: date}
      - {name: local, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: America/New_York}}
  contract:
    slaProperties:
      - {id: closed, property: latency, value: 1, unit: month, element: t.closed}
      - {id: late, property: latency, value: 1, unit: month, element: t.late}
      - {id: local, property: latency, value: 1, unit: month, element: t.local}
  data: {t: {sql: "SELECT DATE '2026-05-01' AS closed, DATE '2026-04-30' AS late, TIMESTAMP '2026-04-30 23:00:00' AS local"}}
  exit: 1
  expect: {"sla:closed": [pass, 1], "sla:late": [fail, 2], "sla:local": [fail, 2]}

- name: an hour that happens twice is the first, and one that is skipped is not
  object:
    properties:
      - {name: twice, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: America/New_York, minimum: '2025-11-02T05:30:00Z', maximum: '2025-11-02T05:30:00Z'}}
      - {name: east, logicalType: timestamp, enum: [{value: '2025-10-26T00:30:00Z'}], logicalTypeOptions: {defaultTimezone: Europe/Berlin}}
      - {name: skipped, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: Europe/Berlin}}
  contract: {slaProperties: [{id: fresh, property: latency, value: 78, unit: d, element: t.skipped}]}
  data: {t: {sql: "SELECT TIMESTAMP '2025-11-02 01:30:00' AS twice, TIMESTAMP '2025-10-26 02:30:00' AS east, '2026-03-29 02:30:00' AS skipped"}}
  exit: 1
  expect: {"t.twice:minimum": [pass, 0], "t.twice:maximum": [pass, 0], "t.east:enum": [pass, 0], "sla:fresh": [fail, 1882.5]}

- name: uniqueItems compares items after parsing
  object:
    properties:
      - {name: a, logicalType: array, logicalTypeOptions: {uniqueItems: true}, items: {logicalType: number}}
      - {name: b, logicalType: array, logicalTypeOptions: {uniqueItems: true}, items: {logicalType: number}}
  data:
    t:
      sql: >-
        FROM (VALUES (['1', '1.0'], ['0.0', '-0.0']::DOUBLE[]), (['x', 'x', NULL], ['NaN', 'NaN']::DOUBLE[]),
                     ([NULL, NULL], [1, NULL]::DOUBLE[])) v(a, b)
  exit: 1
  expect: {"t.a:uniqueItems": [fail, 2], "t.a[]:type": [fail, 1], "t.b:uniqueItems": [fail, 2]}

- name: decimals of different scales are compared without overflow
  contract:
    schema:
      - name: t
        properties: [{name: wide, logicalType: number, relationships: [{to: t.fine}]}, {name: fine, logicalType: number}]
        quality: [{id: r, type: custom, engine: dataraft, implementation: {predicate: wide >= fine}}]
  data: {t: {sql: "SELECT unnest(['1e30', '-1e30', '0.5'])::DECIMAL(38, 2) AS wide, 0.5::DECIMAL(38, 18) AS fine"}}
  exit: 1
  expect: {"t.wide:foreignKey": [fail, 2], "t:r": [fail, 1]}

- name: money in a text file adds up exactly
  object:
    properties: [{name: net, logicalType: number}, {name: tax, logicalType: number}, {name: gross, logicalType: number}]
    quality:
      - {id: adds, type: custom, engine: dataraft, implementation: {predicate: net + tax == gross}}
      - {id: total, <<: *ge, implementation: {type: expect_column_sum_to_be_between, kwargs: {column: tax, min_value: 0.6, max_value: 0.6}}}
  data: {t: {csv: "net,tax,gross\n0.10,0.20,0.30\n1e30,0,1e30\n1.10,0.40,1.51\n"}}
  exit: 1
  expect: {"t:adds": [fail, 1], "t:total": [pass, 0.6]}

- name: a sum of more than 38 digits is unverified
  object:
    properties: [{name: a, logicalType: number, required: true}]
    quality:
      - {id: adds, type: custom, engine: dataraft, implementation: {predicate: a + a > 0}}
      - {id: total, <<: *ge, implementation: {type: expect_column_sum_to_be_between, kwargs: {column: a, min_value: 0}}}
  data: {t: {sql: "SELECT unnest(['6e37', '6e37'])::DECIMAL(38, 0) AS a"}}
  exit: 3
  expect: {"t:adds": unverified, "t:total": unverified}

- name: NaN and the two zeros as keys
  object:
    properties:
      - {name: a, logicalType: number, unique: true, relationships: [{to: t.b}]}
      - {name: b, logicalType: number}
      - {name: c, logicalType: integer}
    quality: [{id: pairs, metric: duplicateValues, arguments: {properties: [a, c]}, mustBe: 0}]
  data: {t: {sql: "SELECT unnest(['0.0', '-0.0', 'NaN', 'NaN', 'inf', '-inf'])::DOUBLE AS a, unnest(['0.0', 'NaN', 'inf'])::FLOAT AS b, 1 AS c"}}
  exit: 1
  expect: {"t.a:unique": [fail, 2], "t:pairs": [fail, 2], "t.a:foreignKey": [fail, 1]}

- name: a weekday must be the date's own
  object: {properties: [{name: day, logicalType: date, logicalTypeOptions: {format: 'EEE, d MMM yyyy'}}]}
  data: {t: {sql: "SELECT unnest(['Sun, 14 Jun 2026', 'Mon, 15 Jun 2026', 'Tue, 15 Jun 2026', 'Tue, 31 Jun 2026']) AS day"}}
  exit: 1
  expect: {"t.day:type": [fail, 2]}

- name: the first and last days of the calendar, as stand-ins for never
  object:
    properties:
      - {name: day, logicalType: date, logicalTypeOptions: {minimum: '0001-01-02', maximum: '9999-12-31'}}
      - {name: seen, logicalType: timestamp, logicalTypeOptions: &sane {defaultTimezone: America/New_York, minimum: '1900-01-01T00:00:00', maximum: '2100-01-01T00:00:00'}}
      - {name: text, logicalType: timestamp, logicalTypeOptions: *sane}
      - {name: until, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: America/New_York, maximum: '9999-12-31T23:59:59'}}
  contract: {slaProperties: [{id: fresh, property: latency, value: 1, unit: d, element: t.seen}]}
  data:
    t:
      sql: >-
        SELECT v::DATE AS day, v::TIMESTAMP AS seen, v AS text, v::TIMESTAMP AS until
        FROM (VALUES ('0001-01-01 00:00:00'), ('2026-06-15 07:00:00'), ('9999-12-31 23:59:59')) t(v)
  exit: 1
  expect: {"t.day:minimum": [fail, 1], "t.seen:minimum": [fail, 1], "t.seen:maximum": [fail, 1], "t.text:minimum": [fail, 1], "t.text:maximum": [fail, 1], "sla:fresh": [pass, 1]}

- name: a NUL is a character, and a trailing space matters
  object:
    properties:
      - {name: a, logicalType: string, unique: true, enum: [{value: a}, {value: "a\0"}], logicalTypeOptions: {maxLength: 1, pattern: '^a.?$'}}
  data: {t: {sql: "SELECT unnest(['a', 'a ', 'a' || chr(0), 'a' || chr(0) || 'b']) AS a"}}
  exit: 1
  expect: {"t.a:enum": [fail, 2], "t.a:maxLength": [fail, 3], "t.a:pattern": [fail, 1]}

- name: uniqueItems on structs and arrays that hold nulls
  object:
    properties:
      - {name: a, logicalType: array, logicalTypeOptions: {uniqueItems: true}, items: {logicalType: object, properties: [{name: x, logicalType: integer}]}}
      - {name: b, logicalType: array, logicalTypeOptions: {uniqueItems: true}, items: {logicalType: array, items: {logicalType: integer}}}
  data: {t: {sql: "FROM (VALUES ([{'x': NULL}, {'x': NULL}], [[NULL], [NULL]]), ([{'x': 1}, {'x': NULL}, NULL], [[1], [], NULL])) v(a, b)"}}
  exit: 1
  expect: {"t.a:uniqueItems": [fail, 1], "t.b:uniqueItems": [fail, 1]}

- name: a distinct count leaves out nulls, and takes equal values for one
  object:
    properties:
      - {name: price, logicalType: number}
      - {name: day, logicalType: date}
      - {name: email, logicalType: string, classification: pii}
      - {name: note, logicalType: string}
    quality:
      - {id: prices, <<: *ge, implementation: {type: &distinct expect_column_unique_value_count_to_be_between, kwargs: {column: price, min_value: 2, max_value: 2}}}
      - {id: days, <<: *ge, implementation: {type: *distinct, kwargs: {column: day, max_value: 2, strict_max: true}}}
      - {id: emails, <<: *ge, implementation: {type: *distinct, kwargs: {column: email, min_value: 4}}}
      - {id: notes, <<: *ge, implementation: {type: *distinct, kwargs: {column: note, max_value: 0}}}
      - {id: no_bound, <<: *ge, implementation: {type: *distinct, kwargs: {column: day, min_value: 2026-06-01}}}
  data:
    t:
      csv: |
        price,day,email,note
        1.5,2026-06-01,ada@example.com,
        1.50,2026-06-01,Ada@example.com,
        0,2026-06-02,bo@example.com,
        -0.0,,bo@example.com,
  exit: 1
  expect:
    t:prices: [pass, 2]
    t:days: [fail, 2]
    t:emails: [fail, 3]
    t:notes: [pass, 0]
    t:no_bound: unverified
  says: [email has 3 distinct values; expected at least 4, min_value must be a number]
  never: [example.com]
