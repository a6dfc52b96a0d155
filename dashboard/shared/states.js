import { element, svg } from "./dom.js";
import { number } from "./words.js";

/** @typedef {import("../types.js").IndexEntry | import("../types.js").Compliance} Contract */
/** @typedef {{state: string, valid_until?: string | null}} Result */

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const SQUARE = "M4 2h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2";
const TICK = `${RING}M5.4 8.2l1.8 1.8l3.4-3.8`;
const QUERY = "M8 1l7 7l-7 7l-7-7zM6.5 6.6a1.5 1.5 0 1 1 1.5 1.7M8 10.6v.01";
const DASH = `${RING}M5.5 8h5`;

/** Worst first. Each has a shape and a word, as well as the colour of its tone. */
const STATES = new Map([
  ["broken", ["Broken", "fail", "M9 1.5L3.5 9H8l-1 5.5L12.5 7H8z"]],
  ["critical", ["Critical", "critical", "M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM8 5v3.4M8 11v.01"]],
  ["fail", ["Fail", "fail", `${SQUARE}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`]],
  ["blocked", ["Blocked", "fail", `${RING}M3.7 3.7l8.6 8.6`]],
  ["unverified", ["Unverified", "unverified", QUERY]],
  ["missing", ["Missing", "unverified", QUERY]],
  ["not_run", ["Not run", "unverified", `${RING}M8 4.8V8l2 1.4`]],
  ["at_risk", ["At risk", "warn", "M2 8h9M8 4.5L11.5 8L8 11.5M14 3v10"]],
  ["unsure", ["Input unverified", "unverified", QUERY]],
  ["warn", ["Warn", "warn", "M8 2l6.6 11.5H1.4zM8 6.6v2.6M8 11.3v.01"]],
  ["pass", ["Pass", "pass", TICK]],
  ["released", ["Released", "pass", TICK]],
  ["resolved", ["Closed", "none", TICK]],
  ["disabled", ["Disabled", "none", DASH]],
  ["not_enforced", ["Not enforced", "none", DASH]],
  ["retired", ["Retired", "none", DASH]],
  ["absent", ["Not uploaded", "unverified", QUERY]],
  ["hidden", ["Hidden", "none", DASH]],
  ["unchecked", ["No contract", "none", DASH]],
  ["ack", ["Acknowledged", "none", "M8 2.25a2.5 2.5 0 1 0 0 5a2.5 2.5 0 1 0 0-5M3 13.75a5 4.25 0 0 1 10 0"]],
  ["snooze", ["Snoozed", "none", "M13.5 9.6A5.9 5.9 0 1 1 6.4 2.5a4.8 4.8 0 0 0 7.1 7.1"]],
  ["info", ["Note", "none", `${RING}M8 7.4V11M8 5v.01`]],
]);
const WORST_FIRST = [...STATES.keys()];

/** History has a letter for each result. Worst first. */
export const STATE_OF_LETTER = new Map([
  ["c", "critical"],
  ["f", "fail"],
  ["u", "unverified"],
  ["w", "warn"],
  ["p", "pass"],
]);

let nextDeadline = Number.POSITIVE_INFINITY;

/** @param {{valid_until?: string | null, shown_state?: string}} result */
export function isOverdue(result) {
  if (!result.valid_until || result.shown_state === "retired") return false;
  const deadline = Date.parse(result.valid_until);
  if (deadline <= Date.now()) return true;
  nextDeadline = Math.min(nextDeadline, deadline);
  return false;
}

/** Whether anything that was drawn as current has since become overdue. */
export function hasDeadlinePassed() {
  const hasPassed = nextDeadline <= Date.now();
  if (hasPassed) nextDeadline = Number.POSITIVE_INFINITY;
  return hasPassed;
}

/**
 * An expired pass or warning is unverified. The page decides this, so that a stopped stack does not stay green.
 * @param {Result} result
 */
export function stateNow(result) {
  return isOverdue(result) && ["pass", "warn"].includes(result.state) ? "unverified" : result.state;
}

/** @param {Result & {since?: string | null}} result */
export function sinceNow(result) {
  return stateNow(result) === result.state ? result.since : result.valid_until;
}

/**
 * The state that `lakepact status` shows too, and since when it has held.
 * @param {Contract} contract
 */
function shownResult({ state, shown_state, since, shown_since = since, valid_until }) {
  return { state: shown_state ?? state, since: shown_since, valid_until };
}

/** @param {Contract} contract */
export function contractState(contract) {
  return stateNow(shownResult(contract));
}

/** @param {Contract} contract */
export function contractSince(contract) {
  return sinceNow(shownResult(contract));
}

/** @param {string} state */
export function isBroken(state) {
  return ["critical", "fail", "blocked"].includes(state);
}

/** @param {string} state */
export function rank(state) {
  return STATES.has(state) ? WORST_FIRST.indexOf(state) : WORST_FIRST.indexOf("unverified");
}

/** @param {string} state */
export function labelOf(state) {
  return STATES.get(state)?.[0] ?? state;
}

/** @param {string} state */
export function toneOf(state) {
  return STATES.get(state)?.[1] ?? "unverified";
}

/** @param {string} state */
export function icon(state) {
  const attributes = { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true", "data-tone": toneOf(state) };
  return svg("svg", attributes, svg("path", { d: STATES.get(state)?.[2] ?? QUERY }));
}

/** @param {string} state */
export function badge(state) {
  const attributes = { class: "badge", "data-state": state, "data-tone": toneOf(state) };
  return element("span", attributes, icon(state), labelOf(state));
}

/** @param {string[]} states */
export function tally(states) {
  /** @type {Record<string, number>} */
  const counts = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** @param {Record<string, number>} counts */
export function countsInWords(counts) {
  const found = WORST_FIRST.filter((state) => counts[state]);
  return found.map((state) => `${number(counts[state] ?? 0)} ${labelOf(state).toLowerCase()}`).join(" · ");
}

/**
 * The number of clauses in each state, in words.
 * @param {Contract | import("../types.js").ObjectCompliance} totals
 */
export function coverage(totals) {
  const words = countsInWords(totals.counts) || "No clause is checked";
  return isOverdue(totals) ? `Overdue; was ${words}` : words;
}
