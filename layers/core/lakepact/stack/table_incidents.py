"""Keep the logs of a contract's tables in step with its own, and send its team's messages."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from lakepact.model.timestamps import iso
from lakepact.monitoring.alerts import AffectedProduct, AlertContext, AlertedContract
from lakepact.monitoring.grouping import Member, grouped, groups_by_load
from lakepact.monitoring.incident_records import ObjectIncident, Response
from lakepact.monitoring.incidents import IncidentLog
from lakepact.monitoring.models import Compliance
from lakepact.monitoring.notice_text import message_for
from lakepact.monitoring.notices import is_waking, notified, repeat_due, urgency_of, with_news, worst_of
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.table_log import Group, Look, Notice, TableLog
from lakepact.monitoring.violations import CheckedObject
from lakepact.results.paths import safe
from lakepact.stack.activity import Waiter
from lakepact.stack.alerting import read_incidents, send_events, sending, update_incidents
from lakepact.stack.keys import ContractKey, table_log_key
from lakepact.stack.messages import PublishRequest
from lakepact.stack.neighbours import LONGEST_WAIT, Neighbour, Neighbours
from lakepact.stack.ports import LONGEST_DELAY, Stack
from lakepact.stack.table_logs import read_table_log

SHOWN_CLOSED = 20  # for each contract
SWEEP_EVERY = timedelta(hours=1)


def shown_incidents(
    stack: Stack, key: ContractKey, log: IncidentLog, snoozes: Mapping[str, Sequence[Response]]
) -> list[ObjectIncident]:
    """The contract's parts, newest first. `snoozes` is by object."""
    found = []
    for table_id in log.table_ids():
        acks = [stored.response for stored in stack.responses.acks(key.team, table_id)]
        for group in read_table_log(stack.results, table_id).groups:
            for part in [part.shown for part in group.parts_of(key.team) if part.shown.contract == key.id]:
                responses = [ack for ack in acks if ack.target == group.id]
                responses += () if part.closed_at else snoozes.get(part.suite, ())
                responses.sort(key=lambda response: response.at)
                upstream = group.upstream_for(key.team)
                found.append(replace(part, upstream=upstream, responses=responses, stack=stack.settings.name))
    found = sorted(found, key=lambda part: part.opened_at)[::-1]
    dropped = [part for part in found if part.closed_at][SHOWN_CLOSED:]
    return [part for part in found if part not in dropped]


class TableIncidents:
    """One contract's turn with its tables. Every step starts from what is stored, so a retry may repeat any of them."""

    def __init__(
        self, stack: Stack, key: ContractKey, compliance: Compliance | None, objects: Mapping[str, CheckedObject]
    ) -> None:
        """`compliance` is None for a contract that was withdrawn."""
        self._stack, self._key, self._compliance, self._objects = stack, key, compliance, objects
        self._logs: dict[str, TableLog] = {}
        self._owner, self._support = (compliance.owner, compliance.support) if compliance else (None, [])
        self._neighbours = Neighbours(stack, key)
        # When a message may be owed, even if nothing happens.
        snoozes = compliance.snoozes or () if compliance else ()
        self._due = [datetime.fromisoformat(snooze.until) for snooze in snoozes if snooze.until]
        self._waits_for_upstream = False

    def review(self, log: IncidentLog) -> IncidentLog:
        """Returns the contract's log, in which each load now has its group."""
        is_broken = any(not incident.closed_at for incident in log.incidents)
        products = self._neighbours.products if is_broken else []
        member = Member(self._key.team, self._key.id, self._owner, self._support, products)
        tables = [checked.table_id for checked in self._objects.values() if checked.table]
        for table_id in dict.fromkeys([*tables, *log.table_ids()]):
            self._add(table_id, member)
            self._tell(table_id)
        groups = {load: group for table in self._logs.values() for load, group in groups_by_load(table).items()}
        if log.with_groups(groups) == log:
            return log
        return update_incidents(self._stack, self._key, lambda stored: stored and stored.with_groups(groups))

    @property
    def review_at(self) -> datetime | None:
        """Early enough that a sweep comes before a message is due. Delayed requests cover the rest of the wait."""
        if any(map(self._outbox, self._logs.values())):
            return self._stack.now()
        return min(self._due) - SWEEP_EVERY if self._due else None

    def send(self, log: IncidentLog, message_id: str) -> None:
        """The events come first, so that a failure to emit one does not page anyone twice."""
        if log.outbox and not self._waits_for_upstream:  # which decides their urgency
            send_events(self._stack, self._key, self._context(), message_id)
        self._send_messages(message_id)
        self._wake_waiters()
        if self._due and (wait := min(self._due) - self._stack.now()) <= SWEEP_EVERY:
            self._stack.publications.send_later(PublishRequest(self._key.team, self._key.id), min(wait, LONGEST_DELAY))

    def _context(self) -> AlertContext:
        groups = (group for log in self._logs.values() for group in log.groups)
        return AlertContext(
            AlertedContract(id=self._key.id, version=self._compliance.version if self._compliance else None),
            self._key.team,
            self._owner,
            self._support,
            [AffectedProduct(id=product.id, name=product.name) for product in self._neighbours.products],
            self._stack.settings.dashboard_url,
            after_upstream={group.id for group in groups if group.upstream and not group.has_paged(self._key.team)},
        )

    def _send_messages(self, message_id: str) -> None:
        for table_id in [table_id for table_id, log in self._logs.items() if self._outbox(log)]:
            with sending(self._stack, f"{table_id}/{safe(self._key.team)}", message_id):
                log = read_table_log(self._stack.results, table_id)
                for notice in self._outbox(log):
                    self._send(table_id, notice, [group for group in log.groups if group.id == notice.incident])

    def _wake_waiters(self) -> None:
        """Has the contracts look again whose messages wait for a run that has now been reviewed."""
        for waiter in self._stack.activity.waiters(self._key):
            checked = self._objects.get(waiter.suite)
            if checked is None or checked.run_id != waiter.run_id:
                self._stack.publications.send(waiter.request)
                self._stack.activity.forget_waiter(self._key, waiter)

    def _send(self, table_id: str, notice: Notice, groups: Sequence[Group]) -> None:
        settings = self._stack.settings
        for group in groups:
            if message := message_for(notice, group, settings.dashboard_url, settings.name):
                self._stack.alerts.publish(message.subject, message.text, message.attributes)
        self._update(table_id, lambda log: replace(log, outbox=[other for other in log.outbox if other != notice]))

    def _add(self, table_id: str, member: Member) -> None:
        looks = {
            suite: Look(
                run_id=checked.run_id, as_of=checked.as_of, snapshot=checked.snapshot, next_due=checked.next_due
            )
            for suite, checked in self._objects.items()
            if checked.table_id == table_id
        }
        # The contract's log is read after the table's, so that a slow writer cannot put older facts there.
        self._update(
            table_id,
            lambda log: grouped(
                log, table_id, member, read_incidents(self._stack, self._key), looks, self._stack.now()
            ),
        )

    def _tell(self, table_id: str) -> None:
        stack, team = self._stack, self._key.team
        if not any(group.parts_of(team) for group in self._logs[table_id].groups):
            return
        acknowledged = {stored.response.target for stored in stack.responses.acks(team, table_id)}

        def told(log: TableLog) -> TableLog:
            now = stack.now()
            since = log.held_since.get(team, iso(now))
            is_held = now < datetime.fromisoformat(since) + LONGEST_WAIT and self._waits(table_id, log)
            log = replace(log, groups=[self._with_upstream(table_id, group) for group in log.groups])
            if is_held:
                return replace(log, held_since=log.held_since | {team: since})
            self._waits_for_upstream = False
            return notified(log, team, acknowledged, stack.settings.repeat_pages_after, now)

        was_waiting, log = self._waits_for_upstream, self._update(table_id, told)
        self._waits_for_upstream |= was_waiting
        if team in log.held_since:
            self._due.append(datetime.fromisoformat(log.held_since[team]) + LONGEST_WAIT)
        else:
            unanswered = (group for group in log.groups if group.id not in acknowledged)
            self._due += filter(
                None, (repeat_due(group, team, stack.settings.repeat_pages_after) for group in unanswered)
            )

    def _with_upstream(self, table_id: str, group: Group) -> Group:
        if group.upstream or not (group.periods and any(part.is_alerting for part in group.parts_of(self._key.team))):
            return group
        return self._neighbours.with_upstream(table_id, group)

    def _waits(self, table_id: str, log: TableLog) -> bool:
        """Whether to hold the team's news until runs and reviews that would change the message have ended."""
        awaited = dict(self._neighbours.unfinished([*self._relevant(table_id, log)]))
        for neighbour, look in awaited.items():
            waiter = Waiter(self._key.team, self._key.id, neighbour.suite, look.run_id)
            self._stack.activity.add_waiter(neighbour.key, waiter, self._stack.now() + LONGEST_WAIT)
        # One that was reviewed before its waiter was noted will wake nobody.
        still = [
            found for found, look in self._neighbours.unfinished([*awaited]) if look.run_id == awaited[found].run_id
        ]
        self._waits_for_upstream = any(neighbour.table_id != table_id for neighbour in still)
        return bool(still) or is_waking(log, self._key.team)

    def _relevant(self, table_id: str, log: TableLog) -> Iterator[Neighbour]:
        if not (news := with_news(log, self._key.team)):
            return
        first, finders = news[0][1].news_revision, {part.path for _, part in news}
        for neighbour in self._neighbours.of_team_on(table_id):
            if neighbour.path not in finders and log.looks.get(neighbour.path, Look()).revision < first:
                yield neighbour
        if any(group.periods and urgency_of(group, worst_of([part])) == "page" for group, part in news):
            yield from self._neighbours.feeding(table_id)

    def _outbox(self, log: TableLog) -> list[Notice]:
        return [notice for notice in log.outbox if notice.team == self._key.team]

    def _update(self, table_id: str, change: Callable[[TableLog], TableLog]) -> TableLog:
        files = RecordStore(self._stack.results)
        log = files.update(table_log_key(table_id), TableLog, lambda stored: change(stored or TableLog()))
        self._logs[table_id] = log or TableLog()
        return self._logs[table_id]
