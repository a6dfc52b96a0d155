"""An imported test gives the verdict that the real tool gave."""

from pathlib import Path

import pytest

from tests.importing.conftest import imported, verdicts
from tests.importing.recorded.cases import cases, write_data, write_dbt_project, write_soda_checks

WRITERS = {"dbt": write_dbt_project, "soda": write_soda_checks}


def differences(tool, names, found):
    return [
        f"{case.test} [{way}]: {found[name]}, not {verdict}"
        for case, own in zip(cases(tool), names, strict=True)
        for way, (name, verdict) in enumerate(zip(own, case.verdicts, strict=True))
        if found[name][0][0] != verdict
    ]


@pytest.mark.slow
@pytest.mark.parametrize("tool", WRITERS)
def test_each_verdict_is_the_real_tools(tool):
    names = WRITERS[tool](Path("source"))
    found = verdicts(imported(tool, "source")["tests"], write_data(Path("data")))
    wrong = differences(tool, names, found)
    assert not wrong, "\n".join(wrong)
