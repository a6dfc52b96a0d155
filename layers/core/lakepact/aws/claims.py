"""The groups of a signed-in person, from the claims that API Gateway's JWT authorizer has verified."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_plus

PROVIDER = "company"  # as stacks/dashboard.yaml names the OIDC provider


def groups_in(claims: Mapping[str, Any]) -> frozenset[str]:
    groups = _cognito_groups(claims.get("cognito:groups", []))
    # The pool's own users, whose names are UUIDs, can write this attribute themselves. The provider's users cannot.
    if claims.get("cognito:username", "").startswith(f"{PROVIDER}_"):
        groups += _provider_groups(claims.get("custom:groups", ""))
    return frozenset(filter(None, groups))


def _cognito_groups(claim: str | list[str]) -> list[str]:
    """An HTTP API hands a list over as "[a b]". These names may hold commas and brackets, but no spaces."""
    return list(claim) if isinstance(claim, list) else claim.removeprefix("[").removesuffix("]").split(" ")


def _provider_groups(claim: str) -> list[str]:
    """Cognito keeps several values as "[a, b]" with each form-encoded, or as the provider's own JSON, and one bare."""
    for text in (claim, unquote_plus(claim)):
        with suppress(ValueError):
            if isinstance(names := json.loads(text), list) and all(isinstance(name, str) for name in names):
                return names
    if claim.startswith("[") and claim.endswith("]"):
        return [unquote_plus(name.strip()) for name in claim[1:-1].split(",")]
    return [claim]
