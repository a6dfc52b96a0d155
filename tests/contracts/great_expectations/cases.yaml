# Each expectation of a group is run on each of its tables, and on an empty one. After a change, run record.py.
- columns: {x: bigint}
  tables:
    all null: [[null], [null]]
    clean: [[1], [2], [3], [4]]
    with nulls: [[1], [2], [null], [null]]
    repeats: [[1], [1], [2], [9], [null]]
    seven of ten: [[1], [2], [3], [1], [2], [3], [4], [7], [8], [9]]
  expectations:
    - column_values_to_not_be_null: {column: x}
    - column_values_to_not_be_null: {column: x, mostly: 0.5}
    - column_values_to_not_be_null: {column: x, mostly: 0.81}
    - column_values_to_not_be_null: {column: x, mostly: 0}
    - column_values_to_be_null: {column: x}
    - column_values_to_be_null: {column: x, mostly: 0.5}
    - column_values_to_be_between: {column: x, min_value: 1, max_value: 4}
    - column_values_to_be_between: {column: x, min_value: 1, strict_min: true}
    - column_values_to_be_between: {column: x, max_value: 4, strict_max: true}
    - column_values_to_be_between: {column: x, max_value: 4, mostly: 0.7}
    - column_values_to_be_between: {column: x, max_value: 4, mostly: 0.76}
    - column_values_to_be_between: {column: x, min_value: 0.5, max_value: 3.5}
    - column_values_to_be_in_set: {column: x, value_set: [1, 2]}
    - column_values_to_be_in_set: {column: x, value_set: [1, 2, null]}
    - column_values_to_be_in_set: {column: x, value_set: [1.0, 2.0], mostly: 0.75}
    - column_values_to_be_in_set: {column: x, value_set: []}
    - column_values_to_not_be_in_set: {column: x, value_set: [9]}
    - column_values_to_not_be_in_set: {column: x, value_set: [9, null]}
    - column_values_to_not_be_in_set: {column: x, value_set: [9], mostly: 0.8}
    - column_values_to_not_be_in_set: {column: x, value_set: []}
    - column_distinct_values_to_be_in_set: {column: x, value_set: [1, 2]}
    - column_distinct_values_to_be_in_set: {column: x, value_set: []}
    - column_distinct_values_to_be_in_set: {column: x, value_set: [1, 2], mostly: 0.5}
    - column_distinct_values_to_contain_set: {column: x, value_set: [1, 9]}
    - column_distinct_values_to_contain_set: {column: x, value_set: [1, null]}
    - column_distinct_values_to_contain_set: {column: x, value_set: []}
    - column_values_to_be_unique: {column: x}
    - column_values_to_be_unique: {column: x, mostly: 0.5}
    - column_values_to_be_unique: {column: x, mostly: 0.6}
    - column_min_to_be_between: {column: x, min_value: 1}
    - column_min_to_be_between: {column: x, min_value: 1, strict_min: true}
    - column_max_to_be_between: {column: x, max_value: 4}
    - column_max_to_be_between: {column: x, max_value: 4, strict_max: true}
    - column_mean_to_be_between: {column: x, min_value: 1.5, max_value: 2.5}
    - column_mean_to_be_between: {column: x, min_value: 1.5, strict_min: true}
    - column_sum_to_be_between: {column: x, min_value: 0, max_value: 10}
    - column_sum_to_be_between: {column: x, max_value: 10, strict_max: true}
    - table_row_count_to_be_between: {min_value: 4, max_value: 5}
    - table_row_count_to_be_between: {min_value: 4, strict_min: true}
    - table_row_count_to_be_between: {max_value: 4, strict_max: true}
    - column_values_to_be_of_type: {column: x, type_: BIGINT}
    - column_values_to_be_of_type: {column: x, type_: LongType}
    - column_values_to_be_of_type: {column: x, type_: int64}
    - column_values_to_be_of_type: {column: x, type_: StringType}
    - column_values_to_be_in_type_list: {column: x, type_list: [BIGINT, LongType, int64]}
    - column_values_to_be_in_type_list: {column: x, type_list: [VARCHAR, StringType, str]}

- columns: {x: double}
  tables:
    fractions: [[0.1], [0.5], [null], [2.5]]
    zeros: [[0.0], [-0.0]]
    infinite: [[1.0], [.inf]]
    not a number: [[0.5], [.nan], [.nan]]
  expectations:
    - column_values_to_not_be_null: {column: x}
    - column_values_to_be_between: {column: x, min_value: 0.1}
    - column_values_to_be_between: {column: x, max_value: 2.5}
    - column_values_to_be_in_set: {column: x, value_set: [0, 0.1, 0.5, 2.5]}
    - column_values_to_be_unique: {column: x}
    - column_max_to_be_between: {column: x, min_value: 0.5}
    - column_min_to_be_between: {column: x, min_value: 0.1}
    - column_sum_to_be_between: {column: x, min_value: 0.5, max_value: 4}

- columns: {x: varchar}
  tables:
    all null: [[null], [null]]
    words: [[ab], [abc], [null]]
    mixed: [[ab], [AB], [xab], [a1], [null]]
    blank: [[""], [" "], [ab]]
    spaces: [["ab "], [ab]]
    accents: [[é€], [😀b]]
    line break: [["ab\n"], ["x\nab"]]
    digits: [["12"], ["٣٤"]]
  expectations:
    - column_values_to_not_be_null: {column: x}
    - column_values_to_be_unique: {column: x}
    - column_values_to_be_in_set: {column: x, value_set: [ab, abc, xab, a1]}
    - column_values_to_not_be_in_set: {column: x, value_set: [AB, ""]}
    - column_values_to_be_between: {column: x, min_value: a, max_value: b}
    - column_values_to_match_regex: {column: x, regex: ab}
    - column_values_to_match_regex: {column: x, regex: "^[a-z]+$"}
    - column_values_to_match_regex: {column: x, regex: "^a", mostly: 0.5}
    - column_values_to_match_regex: {column: x, regex: '^\d+$'}
    - column_values_to_not_match_regex: {column: x, regex: '^\s*$'}
    - column_values_to_not_match_regex: {column: x, regex: "^x?\\n?ab\\n?x|^ab$"}
    - column_values_to_not_match_regex: {column: x, regex: b, mostly: 0.5}
    - column_values_to_match_regex_list: {column: x, regex_list: ["^a", "B$"]}
    - column_values_to_match_regex_list: {column: x, regex_list: [a, b], match_on: all}
    - column_values_to_not_match_regex_list: {column: x, regex_list: [c, "1"]}
    - column_value_lengths_to_be_between: {column: x, min_value: 1, max_value: 2}
    - column_value_lengths_to_be_between: {column: x, min_value: 2, strict_min: true}
    - column_value_lengths_to_be_between: {column: x, max_value: 3, strict_max: true}
    - column_value_lengths_to_equal: {column: x, value: 2}
    - column_value_lengths_to_equal: {column: x, value: 2, mostly: 0.75}
    - column_values_to_be_in_type_list: {column: x, type_list: [VARCHAR, StringType, str]}

- columns: {x: varchar}
  tables:
    padded: [["2024-02-29"], [null]]
    unpadded: [["2024-2-9"]]
    no such day: [["2023-02-29"]]
    trailing space: [["2024-02-29 "]]
    with a time: [["2024-02-29 23:59:59"]]
    month name: [["29 Feb 24"], ["29 Feb 00"]]
    lower case: [["29 feb 24"]]
    no year: [["29/02"]]
    compact: [["20240229"]]
  expectations:
    - column_values_to_match_strftime_format: {column: x, strftime_format: "%Y-%m-%d"}
    - column_values_to_match_strftime_format: {column: x, strftime_format: "%Y-%m-%d %H:%M:%S"}
    - column_values_to_match_strftime_format: {column: x, strftime_format: "%d %b %y"}
    - column_values_to_match_strftime_format: {column: x, strftime_format: "%d/%m"}
    - column_values_to_match_strftime_format: {column: x, strftime_format: "%Y%m%d"}

- columns: {x: varchar}
  tables:
    valid: [['{"a": [1, null]}'], ["1"], ['"x"'], ["null"], [" [] "], [null]]
    word: [[x]]
    blank: [[""]]
    trailing comma: [["[1,]"]]
    two values: [["1 2"]]
    single quotes: [["{'a': 1}"]]
    not a number: [["NaN"]]
  expectations:
    - column_values_to_be_json_parseable: {column: x}

- columns: {x: date}
  tables:
    all null: [[null]]
    days: [[2024-01-01], [2024-06-30], [null]]
  expectations:
    - column_values_to_be_between: {column: x, min_value: "2024-01-01", max_value: "2024-06-30"}
    - column_values_to_be_between: {column: x, min_value: "2024-01-01", strict_min: true}
    - column_min_to_be_between: {column: x, min_value: "2024-01-01"}
    - column_max_to_be_between: {column: x, max_value: "2024-06-30", strict_max: true}

- columns: {a: bigint, b: bigint}
  tables:
    all null: [[null, null], [null, null]]
    greater: [[3, 1], [4, 0]]
    equal: [[2, 2], [null, null]]
    second missing: [[4, null], [3, 1]]
    first missing: [[null, 4], [2, 2]]
    half missing twice: [[1, null], [1, null], [2, 3], [3, 1]]
    crossed: [[1, null], [null, 1], [null, null]]
    repeats: [[3, 1], [3, 1], [2, 2], [null, null], [4, 0]]
  expectations:
    - column_pair_values_a_to_be_greater_than_b: {column_A: a, column_B: b}
    - column_pair_values_a_to_be_greater_than_b: {column_A: a, column_B: b, or_equal: true}
    - column_pair_values_a_to_be_greater_than_b: {column_A: a, column_B: b, mostly: 0.75}
    - column_pair_values_a_to_be_greater_than_b: {column_A: a, column_B: b, ignore_row_if: either_value_is_missing}
    - column_pair_values_a_to_be_greater_than_b: {column_A: a, column_B: b, or_equal: true, ignore_row_if: neither}
    - column_pair_values_to_be_equal: {column_A: a, column_B: b}
    - column_pair_values_to_be_equal: {column_A: a, column_B: b, mostly: 0.5}
    - column_pair_values_to_be_equal: {column_A: a, column_B: b, ignore_row_if: either_value_is_missing}
    - column_pair_values_to_be_equal: {column_A: a, column_B: b, ignore_row_if: neither}
    - column_pair_values_to_be_in_set: {column_A: a, column_B: b, value_pairs_set: [[3, 1], [4, 0], [2, 2]]}
    - column_pair_values_to_be_in_set: {column_A: a, column_B: b, value_pairs_set: [[3, 1], [4, null]]}
    - column_pair_values_to_be_in_set: {column_A: a, column_B: b, value_pairs_set: [[3, 1]], ignore_row_if: either_value_is_missing}
    - column_pair_values_to_be_in_set: {column_A: a, column_B: b, value_pairs_set: [[2, 2]], ignore_row_if: neither}
    - compound_columns_to_be_unique: {column_list: [a, b]}
    - compound_columns_to_be_unique: {column_list: [a, b], mostly: 0.5}
    - compound_columns_to_be_unique: {column_list: [a, b], mostly: 0.6}
    - compound_columns_to_be_unique: {column_list: [a, b], ignore_row_if: any_value_is_missing}
    - compound_columns_to_be_unique: {column_list: [a, b], ignore_row_if: never}
    - compound_columns_to_be_unique: {column_list: [a, b], ignore_row_if: never, mostly: 0.6}
    - select_column_values_to_be_unique_within_record: {column_list: [a, b]}
    - select_column_values_to_be_unique_within_record: {column_list: [a, b], mostly: 0.75}
    - select_column_values_to_be_unique_within_record: {column_list: [a, b], ignore_row_if: any_value_is_missing}
    - select_column_values_to_be_unique_within_record: {column_list: [a, b], ignore_row_if: never}
    - multicolumn_sum_to_equal: {column_list: [a, b], sum_total: 4}
    - multicolumn_sum_to_equal: {column_list: [a, b], sum_total: 4, mostly: 0.5}
    - multicolumn_sum_to_equal: {column_list: [a, b], sum_total: 4, ignore_row_if: any_value_is_missing}
    - multicolumn_sum_to_equal: {column_list: [a, b], sum_total: 4, ignore_row_if: never}

- columns: {a: varchar, b: varchar, c: varchar}
  tables:
    one missing: [[x, y, null], [x, null, y]]
    two missing: [[x, null, null], [y, null, null]]
    blank or missing: [[x, "", y], [x, null, y]]
    missing twice: [[x, null, y], [x, null, y]]
  expectations:
    - compound_columns_to_be_unique: {column_list: [a, b, c]}
    - select_column_values_to_be_unique_within_record: {column_list: [a, b, c]}

- columns: {x: varchar}
  tables:
    all null: [[null], [null]]
    two and a null: [[a], [a], [b], [null]]
    case and blanks: [[a], [A], [""]]
  expectations:
    - column_unique_value_count_to_be_between: {column: x, min_value: 1}
    - column_unique_value_count_to_be_between: {column: x, max_value: 0}
    - column_unique_value_count_to_be_between: {column: x, min_value: 2, max_value: 2}
    - column_unique_value_count_to_be_between: {column: x, min_value: 2, strict_min: true}
    - column_unique_value_count_to_be_between: {column: x, max_value: 2, strict_max: true}
