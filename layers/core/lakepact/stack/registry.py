"""The registry: what was uploaded, and what of it is current. `keys.py` has its layout."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

from lakepact.results.paths import safe
from lakepact.stack.keys import ContractKey
from lakepact.stack.versions import Claim, Upload
from lakepact.storage.table import MAX_SORT_KEY_BYTES, Item, Table


@dataclass(frozen=True)
class Sources:
    """The uploads that a contract is compiled from."""

    current: Upload | None
    suite_files: tuple[Upload, ...]


def _upload(item: Item) -> Upload:
    return Upload(**{field.name: item[field.name] for field in fields(Upload)})


def _item(upload: Upload | None) -> Item | None:
    return asdict(upload) if upload else None


def _claims(claim: Claim) -> str:
    return f"{'product-' * claim.is_product}id#{safe(claim.id)}"


class Registry:
    def __init__(self, table: Table) -> None:
        self._table = table

    def uploads(self, file: str) -> dict[str, Upload]:
        return {upload.version_id: upload for upload in self.answers(file)}

    def answers(self, file: str) -> dict[Upload, str | None]:
        """For each version of the file, what its receipt says in short; None if it has none yet."""
        return {_upload(item): item["receipt"] for item in self._table.items(f"file#{file}", "upload#")}

    def put_upload(self, upload: Upload, answer: str | None = None) -> None:
        if upload.claim and answer is None:
            fits = len(f"file#{upload.key}".encode()) <= MAX_SORT_KEY_BYTES  # a key in S3 may fill it alone
            self._table.put(
                _claims(upload.claim), f"file#{upload.key if fits else safe(upload.key)}", {"key": upload.key}
            )
        self._table.put(f"file#{upload.key}", f"upload#{upload.version_id}", {**asdict(upload), "receipt": answer})

    def files_claiming(self, claim: Claim) -> list[str]:
        return [item["key"] for item in self._table.items(_claims(claim), "file#")]

    def add_dependent(self, file: str, contract_id: str) -> None:
        self._table.put(f"file#{file}", f"dependent#{safe(contract_id)}", {"contract_id": contract_id})

    def dependents(self, file: str) -> list[str]:
        return [item["contract_id"] for item in self._table.items(f"file#{file}", "dependent#")]

    def current(self, key: ContractKey) -> Upload | None:
        item = self._table.get(key.partition, "current")
        return _upload(item) if item else None

    def sources(self, key: ContractKey) -> Sources:
        return Sources(self.current(key), tuple(map(_upload, self._table.items(key.partition, "link#"))))

    def set_current(self, key: ContractKey, upload: Upload | None) -> None:
        self._table.set(key.partition, "current", _item(upload))

    def set_link(self, key: ContractKey, suite_file_id: str, upload: Upload | None) -> None:
        self._table.set(key.partition, f"link#{safe(suite_file_id)}", _item(upload))

    def current_product(self, key: ContractKey) -> Upload | None:
        item = self._table.get(f"product#{key.path}", "current")
        return _upload(item) if item else None

    def set_current_product(self, key: ContractKey, upload: Upload | None) -> None:
        self._table.set(f"product#{key.path}", "current", _item(upload))

    def set_suites(self, key: ContractKey, suites: Mapping[str, Item]) -> None:
        pk = key.partition
        wanted = {f"suite#{safe(name)}": {"name": name, **about} for name, about in suites.items()}
        found = {item["sk"]: item for item in self._table.items(pk, "suite#")}
        for sk, about in wanted.items():
            if any(found.get(sk, {}).get(name) != value for name, value in about.items()):
                self._table.put(pk, sk, about)
        for sk in found.keys() - wanted.keys():
            self._table.delete(pk, sk)

    def targets(self, key: ContractKey) -> list[str]:
        return [item["target"] for item in self._table.items(key.partition, "suite#") if item["target"]]

    def note_definition(self, key: ContractKey, definition: str, now: str) -> str:
        """Since when the contract has been defined in this way."""
        pk, item = key.partition, {"definition": definition, "since": now}
        if self._table.put(pk, "definition", item, if_any=[("definition", "ne", definition)]):
            return now
        return str((self._table.get(pk, "definition") or {}).get("since", now))
