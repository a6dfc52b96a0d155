"""Reports as JUnit XML, for a CI system: a failure for what broke, an error for what could not be verified."""

import json
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lakepact.cli.breakdown_text import breakdown_lines
from lakepact.cli.group_table import group_table
from lakepact.results.breakdowns import MAX_LISTED
from lakepact.results.reports import CheckReport, LintReport
from lakepact.words import printable

_TAGS = {
    **dict.fromkeys(["fail", "critical"], "failure"),
    **dict.fromkeys(["unverified", "not_run", "missing"], "error"),
    **dict.fromkeys(["not_enforced", "disabled"], "skipped"),
}


def check_as_junit(report: CheckReport) -> str:
    return _document([_checked(report)])


def refusal_as_junit(report: LintReport) -> str:
    return _document([_refused(report, "lakepact")])


def folder_as_junit(reports: Iterable[CheckReport | LintReport]) -> str:
    return _document(
        [
            _checked(report)
            if isinstance(report, CheckReport)
            else _refused(report, printable(report.document.source if report.document else "lakepact"))
            for report in reports
        ]
    )


def _checked(report: CheckReport) -> Element:
    name = printable(report.contract.id)
    suite = Element("testsuite", name=name)
    for clause in [clause for clause in report.clauses if clause.state != "metadata"]:
        case = SubElement(suite, "testcase", classname=name, name=printable(clause.id))
        reason = printable(clause.reason or "")
        places = [*map(printable, breakdown_lines(clause, MAX_LISTED)), *group_table(clause, MAX_LISTED)]
        if tag := _TAGS.get(clause.state):
            detail = SubElement(case, tag, {} if tag == "skipped" else {"type": str(clause.state)}, message=reason)
            samples = (printable(json.dumps(sample, ensure_ascii=False)) for sample in clause.samples)
            detail.text = "\n".join([*places, *samples]) or None
        elif clause.state == "warn":
            SubElement(case, "system-out").text = "\n".join([f"warning: {reason}", *places])
        elif clause.newest_period_fails:
            SubElement(case, "system-out").text = f"note: {reason}"
    if report.state == "unverified" and suite.find("*/error") is None:
        SubElement(
            SubElement(suite, "testcase", classname=name, name="contract"), "error", message="nothing was checked"
        )
    return suite


def _refused(report: LintReport, name: str) -> Element:
    suite = Element("testsuite", name=name)
    error = SubElement(SubElement(suite, "testcase", classname=name, name="contract"), "error", message="refused")
    error.text = "\n".join(printable(str(diagnostic)) for diagnostic in report.diagnostics)
    return suite


def _document(suites: list[Element]) -> str:
    root = Element("testsuites")
    root.extend(suites)
    paths = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for holder in [*suites, root]:
        holder.attrib |= {key: str(len(holder.findall(f".//{tag}"))) for key, tag in paths.items()}
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root).decode("ascii")
