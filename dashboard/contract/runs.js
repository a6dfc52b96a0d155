// The runs that history keeps. Each has an address.

import { aside, box, code, disclosure, element, joined, table } from "../shared/dom.js";
import { emptyPart, growingList, notice } from "../shared/parts.js";
import { badge, countsInWords, rank, STATE_OF_LETTER, tally } from "../shared/states.js";
import { ago, dayName, dayOf, exactly } from "../shared/times.js";
import { bytes } from "../shared/words.js";
import { clauseLink, runHref } from "./links.js";
import { inUnit, limitsOf, resultAt } from "./values.js";

/** @typedef {import("../types.js").Compliance} Contract */
/** @typedef {import("../types.js").History} History */
/** @typedef {{object: string, history: History, index: number, id: string, at: string}} Run */

const SHOWN_AT_FIRST = 30;

/**
 * Newest first.
 * @param {import("./page.js").Histories} histories
 * @returns {Run[]}
 */
export function runsOf(histories) {
  const runs = [...histories].flatMap(([object, history]) =>
    history.runs.at.map((at, index) => ({ object, history, index, at, id: history.runs.marks[index] ?? "" })),
  );
  return runs.sort((one, other) => one.at.localeCompare(other.at)).reverse();
}

/**
 * @param {Contract} contract
 * @param {import("./page.js").Histories} histories
 * @param {string | null} wanted
 */
export function runsTab(contract, histories, wanted) {
  const runs = runsOf(histories);
  const place = runs.findIndex((run) => run.id === wanted);
  const row = (/** @type {Run} */ run) => runRow(contract, run, run.id === wanted);
  return [
    ...(wanted && place < 0 ? olderRun(contract, histories, wanted) : []),
    runs.length ? growingList("runs", runs, Math.max(SHOWN_AT_FIRST, place + 1), row) : emptyPart("No runs yet."),
  ];
}

/**
 * @param {Contract} contract
 * @param {Run} run
 * @param {boolean} isWanted
 */
function runRow(contract, { object, history, index, id, at }, isWanted) {
  const states = Object.values(history.clauses).flatMap((past) => resultAt(past, "runs", index).state ?? []);
  const scanned = history.runs.bytes_scanned[index];
  const summary = [
    badge(STATE_OF_LETTER.get(history.runs.states.charAt(index)) ?? "unverified"),
    element("strong", {}, exactly(at)),
    element("span", {}, countsInWords(tally(states))),
    aside(...joined([object, typeof scanned === "number" && bytes(scanned), ago(at)])),
  ];
  const content = () => [
    element("p", {}, element("a", { href: runHref(id) }, "Link to this run")),
    results(contract, history, "runs", index),
  ];
  const row = disclosure(`run ${id}${isWanted ? " wanted" : ""}`, summary, content, isWanted);
  row.firstElementChild?.toggleAttribute("data-target", isWanted);
  return box("record", row);
}

/**
 * History drops a run before it drops that run's day.
 * @param {Contract} contract
 * @param {import("./page.js").Histories} histories
 * @param {string} id
 */
function olderRun(contract, histories, id) {
  for (const history of histories.values()) {
    const index = history.days.marks.findIndex((marks) => marks.match(/.{8}/g)?.some((mark) => mark === id));
    if (index < 0) continue;
    const day = dayName(dayOf(history.days.at[index]));
    return [
      notice("info", `That run is no longer listed. These are the worst results of its day, ${day}.`),
      box("card spaced", results(contract, history, "days", index)),
    ];
  }
  return [notice("info", "There is no run ", code(id), " in this contract's history.")];
}

/**
 * @param {Contract} contract
 * @param {History} history
 * @param {"runs" | "days"} span
 * @param {number} index
 */
function results(contract, history, span, index) {
  const limits = new Map(contract.clauses.map((clause) => [clause.id, limitsOf(clause)]));
  const found = Object.entries(history.clauses).flatMap(([id, past]) => {
    const { state, value, unit } = resultAt(past, span, index);
    return state ? [{ id, promise: past.promise, state, value, unit }] : [];
  });
  const rows = found
    .sort((one, other) => rank(one.state) - rank(other.state))
    .map(({ id, promise, state, value, unit }) => [
      badge(state),
      box("", promise, aside(clauseLink(id))),
      value !== null && inUnit(value, unit, limits.get(id)),
    ]);
  return table("Results", [{ name: "State", class: "snug" }, "Clause", { name: "Observed", class: "figure" }], rows);
}
