"""A fixed number of expiring leases. One whose holder died comes free by itself."""

from datetime import datetime

from lakepact.storage.table import Condition, Table


class Leases:
    def __init__(self, table: Table, what: str, count: int) -> None:
        self._table, self._pk, self._count = table, f"leases#{what}", count

    def take(self, holder: str, now: datetime, until: datetime) -> bool:
        """Or renews the one that the holder has. False if all are taken."""
        moment = int(now.timestamp())
        held = {item["sk"]: item["holder"] for item in self._table.items(self._pk) if item["expires"] > moment}
        own = [number for number, held_by in held.items() if held_by == holder]
        free = [number for number in map(str, range(self._count)) if number not in held]
        is_free: list[Condition] = [("holder", "eq", holder), ("expires", "le", moment)]
        lease = {"holder": holder, "expires": int(until.timestamp())}
        return any(self._table.put(self._pk, number, lease, if_any=is_free) for number in own + free)

    def give_back(self, holder: str) -> None:
        for item in self._table.items(self._pk):
            if item["holder"] == holder:
                self._table.delete(self._pk, item["sk"], if_any=[("holder", "eq", holder)])
