"""Importing a dbt project of 1,000 models, against one of 100."""

import sys
import tempfile
from pathlib import Path

from benchmarks.drafting import cpu_seconds
from benchmarks.orders.tools import LAKEPACT, Report

MODEL = """
models:
  - name: model_{at}
    description: One row for each event.
    data_tests: [{{dbt_utils.expression_is_true: {{arguments: {{expression: price >= discount}}}}}}]
    columns:
      - name: id
        data_type: bigint
        data_tests: [unique, not_null, {{relationships: {{arguments: {{to: ref('model_{parent}'), field: id}}}}}}]
      - name: status
        data_tests: [{{accepted_values: {{arguments: {{values: [new, paid]}}, config: {{error_if: ">10"}}}}}}]
      - name: price
        data_type: decimal(9,2)
        data_tests: [{{dbt_utils.accepted_range: {{arguments: {{min_value: 0}}, config: {{where: status = 'paid'}}}}}}]
      - name: discount
"""


def seconds_to_import(folder: Path, count: int) -> float:
    """The models refer to one another in a tree, as marts refer to their dimensions."""
    project = folder / f"project_{count}"
    (project / "models").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("name: lake\n")
    for at in range(count):
        (project / f"models/model_{at}.sql").write_text("select 1")
        (project / f"models/model_{at}.yml").write_text(MODEL.format(at=at, parent=at // 20))
    seconds = cpu_seconds([[*LAKEPACT, "import", "dbt", project, "--out", project / "contracts"]], folder)
    carried = sum("notEnforced" not in file.read_text() for file in (project / "contracts").iterdir())
    if carried != count:
        raise RuntimeError(f"{carried} of {count} contracts have all their tests")
    return seconds


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        _, small, large = (seconds_to_import(Path(name), count) for count in (1, 100, 1_000))  # the first warms up
    report, figures = Report(["Lakepact", "100 models"]), {"Lakepact": large / small, "100 models": 1}
    report.row(
        "1,000 models: CPU time", 11, "×", figures, **{"Lakepact": f"{large:.1f} s", "100 models": f"{small:.1f} s"}
    )
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
