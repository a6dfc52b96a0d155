"""Open a workbook with openpyxl, and mend what it gets wrong."""

import re
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_RECALCULATES = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


class _Reader(ExcelReader):
    package: Any

    def read_strings(self) -> None:
        """As they are written. openpyxl's own deletes every `x005F_`, whether or not it is an escape."""
        self.shared_strings = []
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName[1:]) as source:
            for _, node in iterparse(source):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append((Text.from_tree(node) or Text()).content)
                    node.clear()


def load(raw: IO[bytes], *, with_results: bool) -> tuple[Any, bool]:
    """The workbook; and whether its writer left its formulas to whoever opens it, with 0 for their results."""
    reader: Any = _Reader(raw, read_only=True, data_only=with_results)
    reader.read()
    return reader.wb, bool(_RECALCULATES.search(reader.archive.read(reader.parser.workbook_part_name)))
