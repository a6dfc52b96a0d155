// A contract's incidents: those of its tables' loads, and each clause's own from its first failure to its end.

import { isInForce, responseLine, withdrawal } from "../incidents/responses.js";
import { incidentCard, incidentState, loadInWords, teams } from "../incidents/summary.js";
import { aside, box, disclosure, element, joined, table } from "../shared/dom.js";
import { emptyPart, growingList, notice, remark, section } from "../shared/parts.js";
import { currentRoute, hrefTo } from "../shared/route.js";
import { badge, rank } from "../shared/states.js";
import { ago, duration, exactly, lasting } from "../shared/times.js";
import { number } from "../shared/words.js";
import { clauseLink } from "./links.js";

/** @typedef {import("../types.js").Compliance} Contract */

const KEPT_CLOSED = 100; // by a stack

/**
 * Open ones first, and then the worst.
 * @param {Contract} contract
 */
function loadIncidents({ table_incidents: parts = [] }) {
  const incidents = parts.map((part) => ({ ...part, objects: [part] }));
  return incidents.sort((one, other) => rank(incidentState(one)) - rank(incidentState(other)));
}

/**
 * Who has the worst open incident, and what is snoozed.
 * @param {Contract} contract
 */
export function incidentNotices(contract) {
  const [worst, ...others] = loadIncidents(contract).filter((incident) => !incident.closed_at);
  const told = new Set(worst?.responses?.map((response) => response.upload));
  const snoozes = (contract.snoozes ?? []).filter((snooze) => isInForce(snooze) && !told.has(snooze.upload));
  return [
    worst && incidentNotice(worst, others.length),
    ...snoozes.map((snooze) => {
      const undo = disclosure(`undo ${snooze.upload}`, ["End it early"], () => [withdrawal(snooze, contract.stack)]);
      return box("card padded snooze", responseLine(snooze), box("queries", undo));
    }),
  ];
}

/**
 * @param {import("../incidents/summary.js").Incident} incident
 * @param {number} others How many more are open.
 */
function incidentNotice(incident, others) {
  const link = element("a", { href: hrefTo(`incidents/${incident.id}`) }, `Incident in ${incident.objects[0]?.suite}`);
  const all = element("a", { href: hrefTo(currentRoute().path, { tab: "incidents" }) }, `${number(others)} more`);
  const title = box("", link, ", open ", lasting(incident.opened_at), ...(others ? [", and ", all] : []));
  return notice(incidentState(incident), box("brief", box("", title, loadInWords(incident)), ...teams(incident)));
}

/** @param {Contract} contract */
export function incidentsTab(contract) {
  const loads = loadIncidents(contract);
  if (!loads.length && !contract.incidents.length) {
    return [emptyPart("No incidents. A stack opens one when a clause starts to fail, and closes it on recovery.")];
  }
  const here = { ...contract, href: currentRoute().path };
  const card = (/** @type {(typeof loads)[number]} */ incident) => incidentCard(incident, () => here);
  return [
    loads.length > 0 && section("By load", "Open ones first", growingList("loads", loads, 5, card)),
    contract.incidents.length > 0 && section("By clause", "From its first failure to its end", ...byClause(contract)),
  ];
}

/** @param {Contract} contract */
function byClause({ incidents }) {
  const openFirst = incidents.toSorted((one, other) => Number(!other.closed_at) - Number(!one.closed_at));
  const rows = openFirst.map((incident) => {
    const { suite, clause, summary, opened_at, closed_at, muted } = incident;
    const about = [clause ? clauseLink(clause) : `object ${suite}`, muted && `no alert: ${muted}`];
    return [
      badge(incidentState(incident)),
      box("", summary, aside(...joined(about))),
      box("", ago(opened_at), aside(exactly(opened_at))),
      closed_at
        ? `lasted ${duration(Date.parse(closed_at) - Date.parse(opened_at))}`
        : box("", "open ", lasting(opened_at)),
    ];
  });
  const snug = (/** @type {string} */ name) => ({ name, class: "snug" });
  const isCut = incidents.filter((incident) => incident.closed_at).length >= KEPT_CLOSED;
  return [
    box("card", table("Incidents", [snug("State"), "What", snug("Opened"), snug("Length")], rows)),
    isCut && remark(`Only the last ${KEPT_CLOSED} closed incidents are listed.`),
  ];
}
