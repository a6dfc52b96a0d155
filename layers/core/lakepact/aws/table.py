"""A table in DynamoDB."""

import operator
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce
from itertools import islice
from typing import Any, SupportsBytes, cast

from boto3.dynamodb.conditions import Attr, Key
from boto3.dynamodb.types import Binary

from lakepact.storage.table import Condition, Item, Table, stored_item


class DynamoTable(Table):
    def __init__(self, table: Any) -> None:
        self._table = table
        self._condition_failed = table.meta.client.exceptions.ConditionalCheckFailedException

    def get(self, pk: str, sk: str) -> Item | None:
        item: Item | None = plain_value(self._table.get_item(Key={"pk": pk, "sk": sk}, ConsistentRead=True).get("Item"))
        return item

    def items(self, pk: str, prefix: str = "", *, last: int | None = None) -> Iterator[Item]:
        wanted = Key("pk").eq(pk) & Key("sk").begins_with(prefix) if prefix else Key("pk").eq(pk)
        backwards = {} if last is None else {"ScanIndexForward": False, "Limit": last}
        return islice(self._query(KeyConditionExpression=wanted, ConsistentRead=True, **backwards), last)

    def put(self, pk: str, sk: str, attributes: Item, if_any: Sequence[Condition] = ()) -> bool:
        return self._write(self._table.put_item, if_any, Item=stored_item(pk, sk, attributes))

    def delete(self, pk: str, sk: str, if_any: Sequence[Condition] = ()) -> None:
        self._write(self._table.delete_item, if_any, Key={"pk": pk, "sk": sk})

    def _query(self, **request: Any) -> Iterator[Item]:
        page = self._table.query(**request)
        yield from plain_value(page["Items"])
        while "LastEvaluatedKey" in page:  # a page may be empty and still not be the last
            page = self._table.query(**request, ExclusiveStartKey=page["LastEvaluatedKey"])
            yield from plain_value(page["Items"])

    def _write(self, call: Any, if_any: Sequence[Condition], **request: Any) -> bool:
        if if_any:
            tests = (getattr(Attr(name), "lte" if sign == "le" else sign)(value) for name, sign, value in if_any)
            request["ConditionExpression"] = reduce(operator.or_, tests, Attr("pk").not_exists())
        try:
            call(**request)
        except self._condition_failed:
            return False
        return True


def plain_value(value: Any) -> Any:
    """boto3 returns numbers and bytes in types of its own."""
    match value:
        case dict():
            return {name: plain_value(member) for name, member in value.items()}
        case list():
            return [plain_value(member) for member in value]
        case Decimal():
            return int(value)
        case Binary():
            return bytes(cast(SupportsBytes, value))
    return value
