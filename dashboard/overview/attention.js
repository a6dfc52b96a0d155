// What is broken now, since when, and whose it is.

import { contractFinder, incidentCard, incidentState } from "../incidents/summary.js";
import { aside, box, code, element, joined } from "../shared/dom.js";
import { growingList, section } from "../shared/parts.js";
import { contractHref } from "../shared/route.js";
import { badge, contractSince, contractState, coverage, isBroken, isOverdue, rank } from "../shared/states.js";
import { ago, lasting } from "../shared/times.js";
import { counted } from "../shared/words.js";

/** @typedef {import("../types.js").IndexEntry} Entry */

const SHOWN_AT_FIRST = 5;
const ORDER = "Worst first, then newest";

/**
 * The open incidents of these contracts, and then the problems that no incident tells of, such as an overdue run.
 * @param {Entry[]} contracts
 * @param {import("../types.js").Index} index
 */
export function attention(contracts, index) {
  const incidents = incidentsOf(contracts, index);
  const contractOf = contractFinder(index.contracts);
  /** @type {Map<unknown, number>} The rank of each contract's worst incident. */
  const told = new Map();
  for (const part of incidents.flatMap((incident) => incident.objects)) {
    told.set(contractOf(part), Math.min(rank(incidentState(part)), told.get(contractOf(part)) ?? Infinity));
  }
  const problems = contracts
    .map((contract) => ({ contract, state: contractState(contract), since: contractSince(contract) ?? "" }))
    .filter(({ state }) => isBroken(state) || state === "unverified")
    .filter(({ contract, state }) => rank(state) < (told.get(contract) ?? Infinity))
    .sort((one, other) => rank(one.state) - rank(other.state) || other.since.localeCompare(one.since));
  const cards = () => growingList("incidents", incidents, SHOWN_AT_FIRST, (each) => incidentCard(each, contractOf));
  const rows = () => growingList("problems", problems, SHOWN_AT_FIRST, problem);
  return [
    incidents.length > 0 && section(counted(incidents.length, "open incident"), ORDER, cards()),
    problems.length > 0 && section(incidents.length ? "Also needs attention" : "Needs attention", ORDER, rows()),
  ];
}

/**
 * @param {Entry[]} contracts
 * @param {import("../types.js").Index} index
 */
function incidentsOf(contracts, { incidents = [] }) {
  const contractOf = contractFinder(contracts);
  return incidents
    .filter((incident) => incident.objects.some(contractOf))
    .sort((one, other) => rank(incidentState(one)) - rank(incidentState(other)));
}

/** @param {{contract: Entry, state: string, since: string}} found */
function problem({ contract, state, since }) {
  const finding = contract.finding?.state !== "warn" && state !== "blocked" ? contract.finding : null;
  const href = contractHref(contract, { clause: finding?.clause });
  return box(
    "attention",
    badge(state),
    box(
      "what",
      element("a", { href, class: "title" }, contract.name),
      element("p", {}, ...(finding ? [code(finding.clause), " ", finding.reason] : [cause(contract, state)])),
      aside(...joined([coverage(contract), finding && contract.blocked_deliveries > 0 && "a delivery is blocked too"])),
    ),
    box("whose", contract.owner ?? contract.team, aside(contract.owner ? `team ${contract.team}` : "no owner named")),
    box("when", lasting(since), aside("checked ", ago(contract.checked_at))),
  );
}

/**
 * @param {Entry} contract
 * @param {string} state
 */
function cause(contract, state) {
  if (state === "blocked") return "Its latest delivery was not released.";
  if (isOverdue(contract)) return "Its run is overdue, so its results are out of date.";
  if (!contract.counts.not_run) return "It has no clause that is checked.";
  return contract.results_final ? "Some clauses have not been run yet." : "It is being checked now.";
}
