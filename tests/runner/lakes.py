"""A lake whose runs keep their measurements, as the command line's do."""

from lakepact.api import as_of_time
from lakepact.engines.engine import AthenaOptions
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from tests.sources.glue.tables import UsersLake
from tests.support.contracts import AS_OF, Results, compiled


class RememberingLake(UsersLake):
    def __init__(self, folder):
        super().__init__(folder)
        self.store = FolderStore(folder / "store")

    def run(self, text, as_of=AS_OF, *, remembering=True, progress=lambda _: None, full=False, **athena):
        options = AthenaOptions(scratch_database=self.scratch_database, resume_store=self.store, **athena)
        with Sources(options) as sources:
            store = self.store if remembering else None
            run_context = RunContext(sources, as_of_time(as_of), True, {}, progress, store, full)
            results = Results(check_contract(compiled(text), run_context))
        results.run = results.report.runs[0]
        return results

    def check(self, schema_object, as_of=AS_OF, slas=(), **options):
        return self.run(self.contract(schema_object, slaProperties=[*slas]), as_of, **options)

    @property
    def stored_text(self):
        return "".join(path.read_text() for path in (self.folder / "store").iterdir())
