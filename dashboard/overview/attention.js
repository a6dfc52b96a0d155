// What is broken now, since when, and whose it is.

import { aside, box, code, element, joined } from "../shared/dom.js";
import { growingList, section } from "../shared/parts.js";
import { contractHref } from "../shared/route.js";
import { badge, contractSince, contractState, coverage, isBroken, isOverdue, rank } from "../shared/states.js";
import { ago, lasting } from "../shared/times.js";

/** @typedef {import("../types.js").IndexEntry} Entry */

const SHOWN_AT_FIRST = 5;

/** @param {Entry[]} contracts */
export function attention(contracts) {
  const problems = contracts
    .map((contract) => ({ contract, state: contractState(contract), since: contractSince(contract) ?? "" }))
    .filter(({ state }) => isBroken(state) || state === "unverified")
    .sort((one, other) => rank(one.state) - rank(other.state) || other.since.localeCompare(one.since));
  if (!problems.length) return null;
  return section(
    "Needs attention",
    "Worst first, then newest",
    growingList("problems", problems, SHOWN_AT_FIRST, problem),
  );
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
