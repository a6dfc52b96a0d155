"""Which metadata file is an Iceberg table's current one, when there is no catalog to ask."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence

from lakepact.errors import CannotVerify
from lakepact.sources.files.opening import GZIP

_NUMBERED = re.compile(r"(?:v(\d+)|(\d+)-.+?)(?:\.gz)?\.metadata\.json(?:\.gz)?")


def current_metadata(root: str, names: Sequence[str], read: Callable[[str], bytes]) -> str:
    """The one with the highest number, of the names in its `metadata` folder. version-hint.text may lag behind."""

    def table_in(name: str) -> object:
        content = read(f"{root}/metadata/{name}")
        return json.loads(gzip.decompress(content) if content.startswith(GZIP) else content).get("table-uuid")

    numbers = {name: int(found[1] or found[2]) for name in names if (found := _NUMBERED.fullmatch(name))}
    if not numbers:
        raise CannotVerify(f"there is no Iceberg table at {root}: it has no metadata/*.metadata.json")
    newest, counts = max(numbers, key=numbers.__getitem__), Counter(numbers.values())
    # A number repeats after a commit that lost a race, or where a table was dropped and made again.
    repeated = [name for name, number in numbers.items() if counts[number] > 1]
    if newest in repeated or len({table_in(name) for name in [newest, *repeated] if repeated}) > 1:
        raise CannotVerify(
            f"{root} holds more than one line of Iceberg metadata, and only its catalog knows which is current; "
            "name the table as iceberg:CATALOG.NAMESPACE.TABLE, or give the path of its metadata file"
        )
    return f"{root}/metadata/{newest}"
