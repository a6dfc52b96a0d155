import json

import pytest
import yaml

from lakepact.documents.document import read_document, read_stored_document
from lakepact.documents.parsing import MAX_BYTES, parse
from tests.support.contracts import HEADER, contract_text

TEXT = contract_text([{"name": "Köln", "logicalType": "string"}])


def read(text):
    return read_document(text.encode() if isinstance(text, str) else text, "contract.yaml")


def errors(text):
    return [
        (diagnostic.line, diagnostic.message) for diagnostic in read(text).diagnostics if diagnostic.level == "error"
    ]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        f"\ufeff{TEXT}".encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"---\n# a comment\n{TEXT}...\n".encode(),
        yaml.safe_dump(yaml.safe_load(TEXT), sort_keys=True).encode(),
        json.dumps(yaml.safe_load(TEXT), indent="\t").encode(),
    ],
)
def test_how_a_document_is_saved_changes_only_its_raw_fingerprint(saved):
    assert read(saved).is_valid
    assert read(saved).fingerprint == read(TEXT).fingerprint
    assert read(saved).raw_fingerprint != read(TEXT).raw_fingerprint


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [TEXT + "name: Ærø\n", TEXT.replace("ö", "o") + "name: ö\n"])
def test_an_encoding_is_not_guessed_but_a_stored_document_still_opens(text, encoding):
    assert "save the file as UTF-8" in errors(text.encode(encoding))[0][1]
    stored = read_stored_document(text.encode(encoding), "contract.yaml", read(text).fingerprint)
    assert (stored.is_valid, stored.fingerprint) == (True, read(text).fingerprint)


def test_bytes_that_are_not_utf_8_are_named_by_their_line():
    assert errors("a: 1\r\nb: Łódź".encode("cp1250")) == [(2, "this line is not UTF-8; save the file as UTF-8")]


@pytest.mark.parametrize(("one", "other"), [("007", "7"), ("9007199254740993", "9007199254740992"), ("'1'", "1")])
def test_values_that_can_mean_different_things_have_different_fingerprints(one, other):
    assert read(f"a: {one}").fingerprint != read(f"a: {other}").fingerprint


def test_scalars_follow_yaml_1_2_and_keep_their_spelling():
    root = parse("[NO, on, 2026-01-01, 1:30, 007, 1.10, 1e3, True, ~, '1', !!str 2]")
    assert root.plain() == ["NO", "on", "2026-01-01", "1:30", 7, 1.1, 1000.0, True, None, "1", "2"]
    assert [item.text for item in root.items[4:6]] == ["007", "1.10"]


def test_merges_yield_to_own_keys_and_to_earlier_merges():
    root = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}")
    assert root.get("c").plain() == {"x": 3, "y": 1, "z": 2}
    assert (root.get("c").get("z").pointer, root.get("c").get("z").line) == ("/c/z", 2)


def test_json_keeps_its_lines_and_surrogate_pairs():
    root = parse('{\n\t"a/b": [\n\t\t"\\ud83d\\ude00"\n\t]\n}')
    (item,) = root.get("a/b").items
    assert (item.text, item.line, item.pointer) == ("😀", 3, "/a~1b/0")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("a: 1\nb: [1,\nc: 2", 4, "not valid YAML"),
        ("a:\n\tb: 1", 2, "indent with spaces"),
        ("a: 1\n---\nb: 2", 3, "second YAML document"),
        ('{"a": 1,\n"a": 2}', 2, "given twice"),
        ("a: !!python/object:os.getcwd {}", 1, "tag"),
        ("a: &a [*a]", 1, "no finished anchor"),
        ("a: 1\nb: \x07", 2, "control character"),
        ('{"a": "\\ud800"}', 1, "surrogate"),
        ("a: {{ model }}", 1, "quote a value"),
        ("[" * 100 + "]" * 100, 1, "nested more than"),
        ("- a\n- b", 1, "not a data contract"),
        pytest.param(" " * (MAX_BYTES + 1), 1, "larger than", id="too large"),
    ],
)
def test_what_cannot_be_read_is_refused_with_line_and_cause(text, line, cause):
    ((found_line, message),) = errors(text)
    assert found_line == line
    assert cause in message


def test_aliases_cannot_expand_without_bound():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    assert "aliases expanded" in errors("\n".join(["a0: &a0 x", *levels]))[0][1]


@pytest.mark.parametrize(
    ("schema_object", "message"),
    [
        ("[{name: a, logicalType: int}]", "did you mean 'integer'"),
        ("[{name: a, required: 'true'}]", "remove the quotes"),
        ("[{name: a, pattern: x}]", "belongs under logicalTypeOptions"),
        ("[{name: a, logicalTypeOptions: {minimum: 1}}]", "needs a logicalType"),
        ("[{name: a, logicalType: string, logicalTypeOptions: {minLenght: 1}}]", "did you mean 'minLength'"),
        ("[{logicalType: string}]", "'name' is missing"),
        ("{fields: []}", "did you mean 'properties'"),
        ("{quality: [{metric: rowCount}]}", "needs one of mustBe,"),
        ("{quality: [{metric: rowCount, mustBe: 1, mustNotBe: 2}]}", "has mustBe, mustNotBe but takes only one"),
        ("{quality: [{metric: rowCount, mustBeLessThan: many}]}", "expected a number"),
        ("{quality: [{metric: nullvalues, mustBe: 0}]}", "did you mean 'nullValues'"),
    ],
)
def test_one_mistake_gives_one_error_with_its_fix(schema_object, message):
    ((_, found),) = errors(contract_text(schema_object))
    assert message in found


def test_every_error_is_listed_in_the_order_of_its_line():
    text = contract_text("[{name: a, requried: true}, {name: b, uniqe: true}]", colour="red")
    assert [text.splitlines()[line - 1].split(":")[0].strip() for line, _ in errors(text)] == [
        "requried",
        "uniqe",
        "colour",
    ]


@pytest.mark.parametrize(
    ("changes", "read_as", "warning"),
    [
        ({"apiVersion": "3.1.0"}, "3.1.0", "is read as v3.1.0"),
        ({"apiVersion": "v3.10.1"}, "3.2.0", "newer than"),
        ({"apiVersion": "v3.0.2", "team": {"name": "x"}}, "3.1.0", "not valid as v3.0.2"),
        (
            {
                "apiVersion": "v3.0.1",
                "servers": [{"server": "s", "type": "athena", "schema": "d", "stagingDir": "s3://b"}],
            },
            "3.0.1",
            "misspells stagingDir",
        ),
    ],
)
def test_what_is_nearly_right_is_read_with_a_warning(changes, read_as, warning):
    document = read(yaml.safe_dump(HEADER | changes))
    (diagnostic,) = document.diagnostics
    assert (document.read_as, diagnostic.level) == (read_as, "warning")
    assert warning in diagnostic.message


@pytest.mark.parametrize("version", ["v2.2.2", "v4.0.0", "latest"])
def test_other_major_versions_are_refused(version):
    assert version in errors(yaml.safe_dump(HEADER | {"apiVersion": version}))[0][1]
