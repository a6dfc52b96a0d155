"""Tell which of Lakepact's results a file holds, if any. Users name such files, so they may hold anything."""

import json
from typing import Any, Literal, NoReturn

ResultKind = Literal["check", "gate", "manifest", "run", "profile"]

# The first of these keys that the JSON has decides its kind.
_KIND_BY_KEY: dict[str, ResultKind] = {
    "taken_at": "profile",
    "release_id": "manifest",
    "run_id": "run",
    "release": "gate",
    "suites": "check",
}


def read_json(raw: bytes) -> Any:
    """None if it is not strict JSON. It may be UTF-16, as some shells save redirected output."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        return json.loads(raw, parse_constant=refuse)
    except (ValueError, RecursionError):
        return None


def kind_of(content: Any) -> ResultKind | None:
    is_ours = isinstance(content, dict) and {"format_version", "contract"} <= content.keys()
    if not is_ours or not {"clauses", "columns"} & content.keys():  # latest.json and receipts only point to a result
        return None
    return next((kind for key, kind in _KIND_BY_KEY.items() if key in content), None)
