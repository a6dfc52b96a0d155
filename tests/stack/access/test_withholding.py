import pytest

from lakepact.monitoring.hidden_names import HiddenNames, export_with_only

ORDERS = {"name": "orders", "physicalName": "shop.rows", "properties": [{"name": "id"}, {"name": "placed"}]}
STAFF = {"name": "staff", "id": "obj_7", "physicalName": "hr.Pay", "properties": [{"name": "id"}, {"name": "hired"}]}


def for_orders(orders=None, **top):
    return export_with_only({"id": "c", "schema": [ORDERS | (orders or {}), STAFF], **top}, {"orders"}, [])


@pytest.mark.parametrize(
    "part",
    [
        {"relationships": [{"from": "orders.id", "to": "schema/obj_7/properties/id"}]},
        {"quality": [{"type": "sql", "query": 'SELECT count(*) FROM "PAY"', "mustBe": 0}]},
        {"customProperties": [{"property": "joins", "value": {"staff": "id"}}]},
        {"description": "Entered by Staff."},
    ],
)
def test_whatever_names_a_hidden_object_in_any_way_is_left_out(part):
    assert for_orders(part) == {"id": "c", "schema": [ORDERS]}


def test_a_service_level_goes_with_the_column_that_it_measures():
    levels = [{"property": "latency"}, {"property": "latency", "element": "placed"}]
    kept = for_orders(slaDefaultElement="hired", slaProperties=levels)
    assert kept == {"id": "c", "schema": [ORDERS], "slaProperties": levels[1:]}


def test_a_visible_column_stays_though_it_has_a_hidden_objects_name():
    columns = [{"name": "staff", "required": True}, {"name": "staffing", "description": "staffing level"}]
    assert for_orders({"properties": columns})["schema"][0]["properties"] == columns


def test_objects_of_one_name_are_told_apart_by_their_order():
    first, second = ({"name": "t", "physicalName": table} for table in ("a", "b"))
    assert export_with_only({"schema": [first, second]}, {"t#2"}, [])["schema"] == [second]


def test_a_name_is_matched_as_text_and_not_as_a_pattern():
    names = HiddenNames(["a.b (c)", ""], [])
    assert [names.are_in(text) for text in ("see A.B (c).", "axb c", "")] == [True, False, False]
