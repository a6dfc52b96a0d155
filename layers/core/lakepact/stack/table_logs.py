"""Read the logs of tables' incidents from the results bucket."""

import re

from lakepact.monitoring.incident_records import ObjectIncident
from lakepact.monitoring.incidents import IncidentLog, id_prefix
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.table_log import TableLog
from lakepact.stack.keys import table_log_key
from lakepact.stack.published import Published
from lakepact.storage.bucket import Bucket

_INCIDENT_ID = re.compile("([0-9a-f]{8})-[0-9]+")


def read_table_log(results: Bucket, table_id: str) -> TableLog:
    return RecordStore(results).read(table_log_key(table_id), TableLog) or TableLog()


def parts_of_incident(results: Bucket, published: Published, incident_id: str) -> list[ObjectIncident]:
    """Every team's, open or ended. The id of a clause's incident stands for its team's part in its latest load."""
    if match := _INCIDENT_ID.fullmatch(incident_id):
        groups = read_table_log(results, match[1]).groups
        return [part.shown for group in groups if group.id == incident_id for part in group.parts]
    for key in (key for key in published.contracts() if incident_id.startswith(id_prefix(key.path))):
        log = RecordStore(results).read(key.incidents, IncidentLog) or IncidentLog()
        if group := next((incident.group for incident in log.incidents if incident.id == incident_id), None):
            return [part for part in parts_of_incident(results, published, group) if part.team == key.team]
    return []
