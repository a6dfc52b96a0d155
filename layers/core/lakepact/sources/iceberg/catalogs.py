"""A catalog from pyiceberg's own settings, whose values are kept out of every message."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from pyiceberg.utils.config import Config

from lakepact.errors import CannotVerify, LakepactError, Refused
from lakepact.results.measurement import MASK
from lakepact.words import did_you_mean, shortened

_ADDRESS = re.compile(r"[\w+.-]+://\S*")
_SECRET_PARTS = re.compile(r"[:/@?&=;,\s]+")

logging.getLogger("pyiceberg").addHandler(logging.NullHandler())  # its warnings may quote a setting


class TableSettings:
    def __init__(self, name: str) -> None:
        """Raises Refused. Nothing is called yet."""
        parts = name.split(".")
        if len(parts) < 2 or not all(re.fullmatch(r"[\w-]+", part) for part in parts):
            raise Refused("an Iceberg table is written NAMESPACE.TABLE or CATALOG.NAMESPACE.TABLE")
        with reading_settings() as config:
            self.catalog = parts.pop(0) if len(parts) > 2 else config.get_default_catalog_name()
            found, known = config.get_catalog_config(self.catalog), config.get_known_catalogs()
        if not found:
            where = f"in .pyiceberg.yaml or as PYICEBERG_CATALOG__{self.catalog.upper()}__…"
            raise Refused(f"no Iceberg catalog {self.catalog!r} is set up {where}{did_you_mean(self.catalog, known)}")
        self.name, self.identifier = name, tuple(parts)
        self.properties: dict[str, Any] = dict(found)


@contextmanager
def reading_settings() -> Iterator[Config]:
    """Raises Refused. Importing the rest of pyiceberg would crash on bad settings, so this comes first."""
    try:
        yield Config()
    except Exception:  # noqa: BLE001 - a YAML error quotes its line
        raise Refused("pyiceberg's settings cannot be read; .pyiceberg.yaml must be YAML in block style") from None


@contextmanager
def calling(properties: Mapping[str, Any]) -> Iterator[None]:
    """Each kind of catalog and of storage raises errors of its own, and may quote its settings in them."""
    try:
        yield
    except LakepactError:
        raise
    except Exception as error:  # noqa: BLE001
        raise CannotVerify(f"{type(error).__name__}: {without_settings(str(error), properties)}") from None


def without_settings(message: str, properties: Mapping[str, Any]) -> str:
    message = _ADDRESS.sub(MASK, message)
    for secret in sorted(_secrets_in(properties), key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, message)
    return shortened(message.strip().partition("\n")[0], 300)


def _secrets_in(properties: Mapping[str, Any]) -> set[str]:
    """Any value may be one, and so may a part of it, such as the password in an address."""
    secrets = set[str]()
    for key, value in properties.items():
        if isinstance(value, Mapping):
            secrets |= _secrets_in(value)
        elif key != "type":
            parts = [str(value), *_SECRET_PARTS.split(str(value))]
            secrets |= {spelling for part in parts for spelling in (part, unquote(part)) if spelling}
    return secrets
