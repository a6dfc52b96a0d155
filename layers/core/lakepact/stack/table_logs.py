"""Read the logs of tables' incidents from the results bucket."""

import re

from lakepact.monitoring.incident_records import ObjectIncident
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.table_log import TableLog
from lakepact.stack.keys import table_log_key
from lakepact.storage.bucket import Bucket

_INCIDENT_ID = re.compile("([0-9a-f]{8})-[0-9]+")


def read_table_log(results: Bucket, table_id: str) -> TableLog:
    return RecordStore(results).read(table_log_key(table_id), TableLog) or TableLog()


def parts_of_incident(results: Bucket, incident_id: str) -> list[ObjectIncident]:
    """Every team's, open or ended. Empty if there is no such incident."""
    match = _INCIDENT_ID.fullmatch(incident_id)
    groups = read_table_log(results, match[1]).groups if match else []
    return [part.shown for group in groups if group.id == incident_id for part in group.parts]
