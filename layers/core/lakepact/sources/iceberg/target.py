"""An Iceberg table in a catalog, as a target."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lakepact.model.targets import Target, Unresolved

if TYPE_CHECKING:
    from lakepact.model.servers import Server

PREFIX = "iceberg:"  # of a table's name, where a path is expected


@dataclass(frozen=True)
class IcebergTable(Target):
    source_type = "iceberg"

    name: str  # [CATALOG.]NAMESPACE.TABLE, where the catalog is one in pyiceberg's settings
    url: str | None = field(default=None, repr=False)  # that a contract gives for the catalog; it is never called

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        namespace = "" if "." in physical_name else server.value("namespace")
        if not namespace and "." not in physical_name:
            return Unresolved("the server has no namespace, and the object's physicalName names none")
        catalog = server.value("catalog")
        if physical_name.count(".") > 1:
            physical_name = physical_name.removeprefix(f"{catalog}.")
        name = ".".join(filter(None, [catalog, namespace, physical_name]))
        return cls(name, server.value("catalogUrl") or None)

    def __str__(self) -> str:
        return self.name
