"""When a column becomes sensitive, take its values out of what was recorded while it was open.

A record lists, under `sensitive`, the columns that were sensitive when it was written. One with no list knew of none.
"""

from collections.abc import Collection, Iterable

from lakepact.contracts.compiler import Contract
from lakepact.formats import Json
from lakepact.model.user_sql import ANY_COLUMN
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.results.measurement import MASK

REDACTED = f"its details are {MASK}, since a column has become sensitive"


class Redaction:
    def __init__(self, contract: Contract) -> None:
        self.sensitive = sorted(sensitive_keys(suite.object for suite in contract.suites))
        self._checks = {key: check for suite in contract.suites for key, check in suite.checks.items()}

    def text(self, text: str, was_sensitive: Iterable[str], clause_id: str | None = None) -> str:
        """A path in it may have a value as the name of a folder."""
        newly = self._newly(was_sensitive)
        return REDACTED if newly and ("/" in text or "=" in text or self._may_show(clause_id, newly)) else text

    def delivery(self, delivery: Json) -> Json:
        was = delivery.get("sensitive", ())
        upload = delivery["upload"] | {"key": masked_path(delivery["upload"]["key"], self._newly(was))}
        findings = [found | {"reason": self.text(found["reason"], was, found["id"])} for found in delivery["findings"]]
        shown = {key: value for key, value in delivery.items() if key != "sensitive"}
        return shown | {"upload": upload, "findings": findings}

    def incident(self, incident: Json, was_sensitive: Collection[str] = ()) -> Json:
        """Or an alert about one."""
        summary = self.text(incident["summary"], was_sensitive, incident["clause"])
        if summary == incident["summary"]:
            return incident
        redacted = incident | {"summary": summary} | ({"observed": None} if "observed" in incident else {})
        if announced := incident.get("announced"):
            redacted["announced"] = announced | {"excess": None}
        return redacted

    def incident_book(self, book: Json) -> Json:
        was = book.get("sensitive", ())
        parts = {part: [self.incident(entry, was) for entry in book[part]] for part in ("incidents", "outbox")}
        return self.marked(book | parts)

    def history(self, history: Json) -> Json:
        newly = self._newly(history.get("sensitive", ()))

        def redacted(clause_id: str, clause: Json) -> Json:
            if not self._may_show(clause_id, newly, clause.get("columns")):
                return clause
            spans = {
                span: clause[span] | {"observed": [None] * len(clause[span]["states"])} for span in ("runs", "days")
            }
            return clause | spans

        clauses = {clause_id: redacted(clause_id, clause) for clause_id, clause in history["clauses"].items()}
        return self.marked(history | {"clauses": clauses})

    def earlier_run(self, run: Json) -> Json:
        """One that was made under another version, and is only now added to history."""
        clauses = [
            result | {"observed": None} if self._may_show(result["id"], set(self.sensitive)) else result
            for result in run["clauses"]
        ]
        return run | {"clauses": clauses}

    def marked(self, record: Json) -> Json:
        return record | {"sensitive": self.sensitive} if self.sensitive or "sensitive" in record else record

    def _newly(self, was_sensitive: Iterable[str]) -> set[str]:
        return set(self.sensitive).difference(was_sensitive)

    def _may_show(self, clause_id: str | None, columns: set[str], recorded: Collection[str] | None = None) -> bool:
        """A clause that has gone may have shown any column, unless it was `recorded` which."""
        if not columns:
            return False
        if check := self._checks.get(clause_id or ""):
            recorded = [*(recorded or ()), *check.metric.shown_columns]
        return recorded is None or not columns.isdisjoint(recorded) or ANY_COLUMN in recorded
