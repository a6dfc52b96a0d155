import { dimensions } from "../overview/trends.js";
import { aside, box, code, disclosure, element } from "../shared/dom.js";
import { emptyPart, growingList, notice, searchBox, section } from "../shared/parts.js";
import { rank, stateNow } from "../shared/states.js";
import { counted, matches } from "../shared/words.js";
import { clauseRow } from "./clause.js";
import { currentId } from "./links.js";
import { deliveriesTable } from "./records.js";

/** @typedef {import("../types.js").ClauseResult} Clause */
/** @typedef {import("../types.js").Compliance} Contract */

const SHOWN_AT_FIRST = 100;
const WORTH_A_SEARCH = 12;
const NEEDS_NO_ATTENTION = ["pass", "disabled", "not_enforced", "metadata"];

/**
 * @param {Contract} contract
 * @param {import("./page.js").Histories} histories
 * @param {URLSearchParams} params
 */
export function clausesTab(contract, histories, params) {
  const linked = params.get("clause");
  const wanted = currentId(linked, contract, histories);
  const results = box("");
  const redraw = (/** @type {URLSearchParams} */ searched) =>
    results.replaceChildren(box("", ...groups(contract, histories, searched)));
  redraw(params);
  const isUnknown = wanted && !contract.clauses.some((clause) => clause.id === wanted);
  const hasSearch = params.has("q") || contract.clauses.filter((clause) => clause.promise).length > WORTH_A_SEARCH;
  return [
    isUnknown && notice("info", "There is no clause ", code(wanted), " here. Versions shows what has changed."),
    linked && wanted && wanted !== linked && notice("info", code(linked), " has been renamed to ", code(wanted), "."),
    blocked(contract),
    hasSearch && box("controls", searchBox("Search clauses", redraw)),
    results,
  ];
}

/** @param {Contract} contract */
function blocked({ suites, deliveries }) {
  const since = new Map(suites.map((suite) => [suite.name, suite.blocked_since]));
  const waiting = deliveries.filter(
    (delivery) => !delivery.release && delivery.upload.at >= (since.get(delivery.object) ?? "never"),
  );
  return (
    waiting.length > 0 && section("Blocked deliveries", "Nothing newer has been released", deliveriesTable(waiting))
  );
}

/**
 * @param {Contract} contract
 * @param {import("./page.js").Histories} histories
 * @param {URLSearchParams} params
 */
function groups(contract, histories, params) {
  const wanted = currentId(params.get("clause"), contract, histories);
  const found = contract.clauses.filter((clause) =>
    matches(params.get("q"), [clause.id, clause.promise, clause.dimension]),
  );
  if (!found.length) return [emptyPart("No clause matches. Try part of a column's name.")];
  const inState = (/** @type {string} */ state) => found.filter((clause) => stateNow(clause) === state);
  const problems = found
    .filter((clause) => !NEEDS_NO_ATTENTION.includes(stateNow(clause)))
    .sort((one, other) => rank(stateNow(one)) - rank(stateNow(other)));
  /** @type {(title: string, remark: string, clauses: Clause[]) => HTMLElement | false} */
  const group = (title, remark, clauses) => {
    const row = (/** @type {Clause} */ clause, /** @type {number} */ index) =>
      clauseRow(clause, {
        suite: contract.suites.find((suite) => suite.name === clause.suite),
        history: histories.get(clause.suite ?? ""),
        overrides: (contract.overrides ?? []).filter((override) => override.clause === clause.id),
        isWanted: clause.id === wanted,
        startsOpen: !wanted && index === 0 && ["critical", "fail"].includes(clause.state),
      });
    const atFirst = Math.max(SHOWN_AT_FIRST, clauses.findIndex((clause) => clause.id === wanted) + 1);
    const words = `${counted(clauses.length, "clause")}${remark}`;
    return clauses.length > 0 && section(title, words, growingList(title, clauses, atFirst, row));
  };
  return [
    group("Needs attention", "", problems),
    group("Not enforced", " that nothing checks", inState("not_enforced")),
    group("Passing", "", inState("pass")),
    group("Disabled", " switched off or removed", inState("disabled")),
    !params.get("q") && byDimension(contract.clauses),
    descriptive(inState("metadata")),
  ];
}

/** @param {Clause[]} clauses */
function byDimension(clauses) {
  /** @type {Map<string, import("../types.js").DimensionScore>} */
  const shares = new Map();
  for (const clause of clauses) {
    if (!clause.dimension || NEEDS_NO_ATTENTION.slice(1).includes(clause.state)) continue;
    const { held, checks } = shares.get(clause.dimension) ?? { held: 0, checks: 0 };
    shares.set(clause.dimension, { held: held + Number(stateNow(clause) === "pass"), checks: checks + 1 });
  }
  return (
    shares.size > 0 && section("By dimension", "Checks that pass now", box("card padded", dimensions([...shares])))
  );
}

/** @param {Clause[]} clauses */
function descriptive(clauses) {
  const summary = `${counted(clauses.length, "descriptive entry", "descriptive entries")}, with nothing to check`;
  const items = () =>
    clauses.map((clause) => element("li", {}, code(clause.id), clause.reason && aside(clause.reason)));
  const list = () => [element("ul", { class: "columns" }, ...items())];
  return clauses.length > 0 && box("footnote", disclosure("metadata", [summary], list));
}
