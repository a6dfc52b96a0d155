"""What `lakepact.gate()` returns."""

from pathlib import Path

from lakepact.gate.records import DATA_FILE
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.gate.reports import GateReport
from lakepact.results.reports import CheckResult
from lakepact.words import counted


class GateResult(CheckResult):
    """What `lakepact.gate()` found, and what it released."""

    def __init__(self, report: GateReport, folder: ReleaseFolder, saved: Path) -> None:
        super().__init__(report.checks)
        release = report.release
        self.release: Path | None = folder.releases / release.id / DATA_FILE if release else None
        self.released_rows: int = release.rows.released if release else 0
        self.quarantined_rows: int = release.rows.quarantined if release else 0
        self.report: Path = saved

    def _summary(self) -> str:
        released = f"released {counted(self.released_rows, 'row')} and quarantined {self.quarantined_rows:,}"
        return f"{super()._summary()}; {released if self.release else 'the delivery was blocked'}"
