"""A contract's stored measurements, in the results bucket. They hold samples, so they expire."""

from lakepact.formats import Json
from lakepact.stack.keys import ContractKey
from lakepact.storage.bucket import Bucket


class MeasurementBucket:
    def __init__(self, bucket: Bucket, contract: ContractKey) -> None:
        self._bucket, self._prefix = bucket, contract.measurements

    def get(self, key: str) -> Json | None:
        try:
            return self._bucket.read_json(f"{self._prefix}{key}.json")
        except (ValueError, TypeError):  # losing one costs only a scan
            return None

    def put(self, key: str, value: Json) -> None:
        self._bucket.write_json(f"{self._prefix}{key}.json", value)
