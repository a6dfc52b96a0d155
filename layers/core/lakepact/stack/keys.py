"""Where a stack keeps things. Bucket keys are part of the public interface.

Documents and results stay in buckets, so no item of the table grows with a contract. The table's layout:

pk                           sk                              holds
file#<key>                   upload#<S3 version id>          what an upload was, and which receipt it got
                             response#<S3 version id>        the acknowledgement or snooze that it was
                             dependent#<contract>            a contract whose relationship leads to this file
id#<id>, product-id#<id>     file#<key>                      a file that has claimed the id
contract#<team>/<contract>   current                         the current version
                             link#<suite file>               a suite file that is linked to it
                             definition                      a digest of all that its checks depend on, and since when
                             suite#<suite>                   a suite of it
                             latest#<suite>#<schedule>       the newest run on that schedule
                             going#<suite>#<run>             a run that has started and not ended
                             delivery#<suite>#<time and id>  what the gate made of a delivery
                             release#<suite>                 the latest delivery that it released
                             blocked#<time and id>           one that it blocked: the latest, and any not yet announced
                             waiter#<suite>#<contract>       a contract whose message waits for this suite's run
responses#<team>             ack#<incident>#<upload>         an acknowledgement
                             snooze#<upload>                 a snooze, until it ends
product#<team>/<product>     current                         the current version
overview                     contract#<team>/<contract>      the summary of its compliance
                             refusal#<digest of a key>       a file whose latest upload was refused
graph                        contract#..., product#...       what the product graph needs to know of each
leases#<what>                <number>                        who holds one, and until when
"""

from dataclasses import dataclass
from urllib.parse import unquote

from lakepact.results.masking import masked_bare_folders, masked_path
from lakepact.results.paths import contract_href, digest, export_href, history_href, safe
from lakepact.sources.files.listing import is_hidden

COMPLIANCE = "compliance/"
TEAMS_FILE = "teams.yaml"  # in the inbox
TEAMS = "teams.json"  # in the results bucket: the last one that was accepted
TRIGGERS = "triggers/"
DELIVERIES = "deliveries/"
RESPONSES = "responses/"

_LONGEST_IN_A_RECEIPT = 900  # bytes, of the 1,024 that a key may have


@dataclass(frozen=True)
class ContractKey:
    team: str
    id: str

    @property
    def path(self) -> str:
        return f"{safe(self.team)}/{safe(self.id)}"

    @property
    def partition(self) -> str:
        return f"contract#{self.path}"

    def document(self, raw_fingerprint: str) -> str:
        return f"documents/{self.path}/{raw_fingerprint.removeprefix('sha256:')}"

    @property
    def versions(self) -> str:
        return f"documents/{self.path}/versions.json"

    def runs(self, suite: str) -> str:
        return f"runs/{self.path}/{safe(suite)}/"

    def run(self, suite: str, run_id: str) -> str:
        return f"{self.runs(suite)}{run_id}.json"

    def profiles(self, suite: str) -> str:
        return f"profiles/{self.path}/{safe(suite)}/"

    @property
    def measurements(self) -> str:
        return f"measurements/{self.path}/"

    @property
    def watch(self) -> str:
        """Of tables in the results bucket, and of deliveries in the releases bucket."""
        return f"watch/{self.path}/"

    @property
    def incidents(self) -> str:
        return f"incidents/{self.path}.json"

    @property
    def href(self) -> str:
        return contract_href(self.team, self.id)

    @property
    def export_href(self) -> str:
        return export_href(self.team, self.id, "json")

    def history_href(self, suite: str) -> str:
        return history_href(self.team, self.id, suite)


def table_log_key(table_id: str) -> str:
    return f"incidents/{table_id}.json"


def samples_key(run_key: str) -> str:
    return f"samples/{run_key.removeprefix('runs/')}"


def receipt_key(upload_key: str, version_id: str) -> str:
    """The values of a delivery's `name=value` folders are always masked, since any may be or become sensitive."""
    if upload_key.startswith(DELIVERIES):
        *address, below = upload_key.split("/", 4)
        names = {unquote(part).partition("=")[0].lower() for part in below.split("/") if "=" in unquote(part)}
        upload_key = "/".join([*address, masked_path(below, names)])
    return _receipt_key(upload_key, version_id)


def receipt_keys(upload_key: str, version_id: str) -> list[str]:
    """Where a receipt may be. Bare folders are masked if the object has a sensitive column; 0.1.0 masked nothing."""
    masked = masked_bare_folders(upload_key) if upload_key.startswith(DELIVERIES) else upload_key
    keys = [receipt_key(upload_key, version_id), receipt_key(masked, version_id), _receipt_key(upload_key, version_id)]
    return list(dict.fromkeys(keys))


def _receipt_key(upload_key: str, version_id: str) -> str:
    if len(upload_key.encode()) > _LONGEST_IN_A_RECEIPT:
        upload_key = f"{upload_key[:200]}--{digest(upload_key)}"
    return f"receipts/{upload_key}/{version_id}.json"


def is_delivery(upload_key: str) -> bool:
    """Under deliveries/, folders and hidden files such as _SUCCESS are ignored."""
    return not upload_key.endswith("/") and not is_hidden(upload_key.split("/")[4:])


def team_of(upload_key: str) -> str | None:
    parts = upload_key.split("/")
    return parts[1] if len(parts) > 2 and parts[1] else None
