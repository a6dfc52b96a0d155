"""The stack's one DynamoDB table. Documents and results stay in S3, so no item grows with a contract.

pk                           sk                              holds
file#<key>                   upload#<S3 version id>          what an upload was, and which receipt it got
                             dependent#<contract>            a contract whose relationship leads to this file
id#<id>, product-id#<id>     file#<key>                      a file that has claimed the id
contract#<team>/<contract>   current                         the current version
                             link#<suite file>               a suite file that is linked to it
                             definition                      a digest of all that its checks depend on, and since when
                             suite#<suite>                   a suite of it
                             latest#<suite>#<schedule>       the newest run on that schedule
                             going#<suite>#<run>             a run that has started and not ended
                             delivery#<suite>#<time and id>  what the gate made of a delivery
                             release#<suite>                 the latest delivery that it released
                             blocked#<time and id>           one that it blocked: the latest, and any not yet announced
product#<team>/<product>     current                         the current version
overview                     contract#<team>/<contract>      the summary of its compliance
                             refusal#<digest of a key>       a file whose latest upload was refused
graph                        contract#..., product#...       what the product graph needs to know of each
leases#<what>                <number>                        who holds one, and until when
"""

from collections.abc import Iterator
from typing import Any

from boto3.dynamodb.conditions import ConditionBase, Key

from lakepact.stack.keys import ContractKey

FORMAT_VERSION = 1

Item = dict[str, Any]


def contract_partition(key: ContractKey) -> str:
    return f"contract#{key.path}"


class Table:
    """Every read is consistent: a handler decides from what the one before it wrote."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self._condition_failed = table.meta.client.exceptions.ConditionalCheckFailedException

    def get(self, pk: str, sk: str) -> Item | None:
        item: Item | None = self._table.get_item(Key={"pk": pk, "sk": sk}, ConsistentRead=True).get("Item")
        return item

    def items(self, pk: str, prefix: str = "", **options: Any) -> Iterator[Item]:
        wanted = Key("pk").eq(pk) & Key("sk").begins_with(prefix) if prefix else Key("pk").eq(pk)
        request = {"KeyConditionExpression": wanted, "ConsistentRead": True, **options}
        page = self._table.query(**request)
        yield from page["Items"]
        while "LastEvaluatedKey" in page:  # a page may be empty and still not be the last
            page = self._table.query(**request, ExclusiveStartKey=page["LastEvaluatedKey"])
            yield from page["Items"]

    def put(self, pk: str, sk: str, attributes: Item, only_if: ConditionBase | None = None) -> bool:
        """Whether it was written."""
        item = {**attributes, "pk": pk, "sk": sk, "format_version": FORMAT_VERSION}
        return self._write(self._table.put_item, only_if, Item=item)

    def delete(self, pk: str, sk: str, only_if: ConditionBase | None = None) -> None:
        self._write(self._table.delete_item, only_if, Key={"pk": pk, "sk": sk})

    def set(self, pk: str, sk: str, attributes: Item | None) -> None:
        if attributes is None:
            self.delete(pk, sk)
        else:
            self.put(pk, sk, attributes)

    def _write(self, call: Any, only_if: ConditionBase | None, **request: Any) -> bool:
        try:
            call(**request, **({"ConditionExpression": only_if} if only_if else {}))
        except self._condition_failed:
            return False
        return True
