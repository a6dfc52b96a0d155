// Links to the parts of the contract on this page.

import { code, element } from "../shared/dom.js";
import { currentRoute, hrefTo } from "../shared/route.js";

/** @param {string} id */
export function clauseLink(id) {
  return element("a", { href: hrefTo(currentRoute().path, { clause: id }) }, code(id));
}

/** @param {string} id The run's mark in its object's history. */
export function runHref(id) {
  return hrefTo(currentRoute().path, { tab: "runs", run: id });
}

/**
 * The address of an object's latest run as of this time, if its history has one.
 * @param {import("../types.js").History | undefined} history
 * @param {string} at
 */
export function runHrefAt(history, at) {
  const id = history?.runs.marks[history.runs.at.lastIndexOf(at)];
  return id && runHref(id);
}

/**
 * The id that a linked clause has now. A link may be older than a version that renamed it.
 * @param {string | null} id
 * @param {import("../types.js").Compliance} contract
 * @param {import("./page.js").Histories} histories
 */
export function currentId(id, contract, histories) {
  if (!id || contract.clauses.some((clause) => clause.id === id && !clause.removed)) return id;
  const kept = [...histories.values()].flatMap((history) => Object.entries(history.clauses));
  return kept.find(([, past]) => past.former_ids?.includes(id))?.[0] ?? id;
}
