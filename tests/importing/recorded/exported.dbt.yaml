# Needs the dbt packages: dbt_expectations, dbt_utils
# No test for sales:prose: it is not enforced in Lakepact too
# No test for shops:columns, shops.id:present, shops.id:type, shops.town:present, shops.town:type, shops.zone:present, shops.zone:type, shops.is_open:present, shops.is_open:type, sales:columns, sales.id:present, sales.id:type, sales.shop:present, sales.shop:type, sales.boss:present, sales.boss:type, sales.code:present, sales.code:type, sales.total:present, sales.total:type, sales.day:present, sales.day:type, sales.seen:present, sales.seen:type, sales.low:present, sales.high:present, sales.Side Note:present, sales.Side Note:type, nothing:columns, nothing.id:present: dbt checks columns and their types only for a model with `contract: {enforced: true}`
# No test for shops:jinja: it holds text that dbt would run as Jinja
version: 2
models:
  - name: shops
    description: 'Not run: {{ ''{'' }}{{ ''{'' }} 1 / 0 }} {{ ''{'' }}% raw'
    config:
      meta:
        owner: data@example.com
        contract: recorded
    data_tests:
      - not_null:
          name: shops_notEmpty
          arguments:
            column_name: 'null'
          config:
            error_if: <= 0
            warn_if: <= 0
      - dbt_utils.expression_is_true:
          name: shops_town_minLength
          arguments:
            expression: length(city) >= 1
      - dbt_utils.expression_is_true:
          name: shops_town_maxLength
          arguments:
            expression: length(city) <= 6
      - dbt_utils.expression_is_true:
          name: shops_named
          arguments:
            expression: coalesce(city <> 'x', false)
      - dbt_utils.expression_is_true:
          name: shops_named_or_null
          arguments:
            expression: city <> 'x'
    columns:
      - name: id
        data_type: bigint
        data_tests:
          - unique:
              name: shops_primaryKey
          - not_null:
              name: shops_primaryKey__2
          - dbt_utils.accepted_range:
              name: shops_id_exclusiveMinimum
              arguments:
                min_value: 1
                inclusive: false
          - dbt_utils.accepted_range:
              name: shops_id_maximum
              arguments:
                max_value: 7
      - name: city
        data_type: varchar
        data_tests:
          - accepted_values:
              name: shops_town_enum
              arguments:
                values:
                  - Oslo
                  - oslo
                  - O''Hare
                  - ''
                  - ' '
      - name: zone
        data_type: varchar
        data_tests:
          - unique:
              name: shops_zone_unique
              config:
                severity: warn
      - name: is_open
        data_type: boolean
        data_tests:
          - accepted_values:
              name: shops_is_open_enum
              arguments:
                values:
                  - 'true'
                  - 'false'
                quote: false
  - name: sales
    config:
      meta:
        owner: data@example.com
        contract: recorded
    data_tests:
      - dbt_utils.unique_combination_of_columns:
          name: sales_primaryKey
          arguments:
            combination_of_columns:
              - id
              - shop
          config:
            where: id is not null and shop is not null
      - dbt_utils.expression_is_true:
          name: sales_boss_multipleOf
          arguments:
            expression: mod(cast(boss as decimal(38, 9)), 2) = 0
      - dbt_expectations.expression_is_true:
          name: sales_code_share_of_nulls
          arguments:
            expression: count(*) >= 0 and coalesce(not (coalesce(100.0 * (SELECT count(*) FROM {{ ref('sales') }} as tested
              WHERE not (code is not null)) / nullif((SELECT count(*) FROM {{ ref('sales') }} as tested), 0), 0) >= 25), false)
      - dbt_expectations.expression_is_true:
          name: sales_code_surplus
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT coalesce(sum(copies - 1), 0) FROM (SELECT code, count(*) as
              copies FROM {{ ref('sales') }} as tested WHERE code is not null GROUP BY code) as repeated) != 3), false)
      - dbt_utils.expression_is_true:
          name: sales_code_stand_ins
          arguments:
            expression: code is not null AND code not in ('yes')
          config:
            error_if: '!= 3'
            warn_if: '!= 3'
      - dbt_expectations.expression_is_true:
          name: sales_pair
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT count(*) FROM {{ ref('sales') }} as tested WHERE id is not
              null AND boss is not null and not exists (SELECT 1 FROM {{ ref('sales') }} as parent WHERE parent.id = tested.id
              AND parent.shop = tested.boss)) != 0), false)
      - not_null:
          name: sales_size
          arguments:
            column_name: 'null'
          config:
            error_if: not between 1 and 8
            warn_if: not between 1 and 8
      - dbt_utils.unique_combination_of_columns:
          name: sales_pairs
          arguments:
            combination_of_columns:
              - low
              - high
          config:
            where: low is not null and high is not null
      - dbt_expectations.expression_is_true:
          name: sales_mean
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT AVG(total) FROM {{ ref('sales') }} AS "sales") <= 22), false)
      - dbt_expectations.expression_is_true:
          name: sales_both
          arguments:
            expression: count(*) >= 0 and coalesce(not ((WITH "with s" AS (SELECT id FROM {{ ref('shops') }} AS shops) SELECT
              COUNT(*) FROM "with s" AS s JOIN {{ ref('sales') }} AS sales USING (id)) != 6), false)
      - dbt_utils.expression_is_true:
          name: sales_picked
          arguments:
            expression: not (low > high)
      - dbt_expectations.expression_is_true:
          name: sales_grouped
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT count(*) FROM (SELECT code FROM (SELECT * FROM {{ ref('sales')
              }} WHERE id > 1) AS "sales" GROUP BY 1 HAVING COUNT(*) > 2) as returned) != 0), false)
      - dbt_expectations.expression_is_true:
          name: sales_top
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT max(total) FROM {{ ref('sales') }} as tested) > 99), false)
      - dbt_utils.recency:
          name: sla_hourly
          arguments:
            field: seen
            datepart: minute
            interval: 90
      - dbt_utils.recency:
          name: sla_ever
          arguments:
            field: day
            datepart: hour
            interval: 876024
    columns:
      - name: id
        data_type: bigint
        data_tests:
          - not_null:
              name: sales_primaryKey__2
      - name: shop
        data_type: bigint
        data_tests:
          - not_null:
              name: sales_primaryKey__3
          - relationships:
              name: sales_shop_foreignKey
              arguments:
                to: ref('shops')
                field: id
      - name: boss
        data_type: bigint
        data_tests:
          - relationships:
              name: sales_boss_foreignKey
              arguments:
                to: ref('sales')
                field: id
      - name: code
        data_type: varchar
        data_tests:
          - dbt_expectations.expect_column_values_to_match_regex:
              name: sales_code_pattern
              arguments:
                regex: ^\w(-\d+|es)$
          - not_null:
              name: sales_code_few_nulls
              config:
                error_if: '>= 3'
                warn_if: '>= 3'
          - not_null:
              name: sales_code_late_nulls
              config:
                where: id > 6
                severity: warn
      - name: total
        data_type: double
        data_tests:
          - dbt_utils.accepted_range:
              name: sales_total_minimum
              arguments:
                min_value: -5.5
      - name: day
        data_type: date
        data_tests:
          - dbt_utils.accepted_range:
              name: sales_day_minimum
              arguments:
                min_value: date '2024-01-02'
      - name: seen
        data_type: timestamp
        data_tests:
          - dbt_utils.accepted_range:
              name: sales_seen_maximum
              arguments:
                max_value: timestamp '2024-01-07 06:00:00'
      - name: low
        data_tests:
          - not_null:
              name: sales_levels
              config:
                error_if: '> 3'
                warn_if: '> 3'
          - not_null:
              name: sales_levels__2
              config:
                error_if: '> 1'
                warn_if: '> 1'
                severity: warn
      - name: high
      - name: Side Note
        quote: true
        data_type: varchar
        data_tests:
          - not_null:
              name: sales_Side_Note_required
          - dbt_expectations.expect_column_values_to_match_regex:
              name: sales_Side_Note_format
              arguments:
                regex: ^(?:[A-Za-z0-9!#$%&''*+/=?^_`{|}~-]+(?:\.[A-Za-z0-9!#$%&''*+/=?^_`{|}~-]+)*@[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?(?:\.[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?)+)$
  - name: nothing
    config:
      meta:
        owner: data@example.com
        contract: recorded
    data_tests:
      - not_null:
          name: nothing_notEmpty
          arguments:
            column_name: 'null'
          config:
            error_if: <= 0
            warn_if: <= 0
      - dbt_expectations.expression_is_true:
          name: nothing_sum
          arguments:
            expression: count(*) >= 0 and coalesce(not ((SELECT SUM(id) FROM {{ ref('nothing') }} AS "nothing") >= 5), false)
    columns:
      - name: id
