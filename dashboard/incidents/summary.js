// An incident at a glance: what broke, in which load, since when, who has it, and what it reaches.

import { aside, box, code, disclosure, element, joined } from "../shared/dom.js";
import { chip } from "../shared/parts.js";
import { periodName } from "../shared/periods.js";
import { contractHref, hrefTo } from "../shared/route.js";
import { badge, contractSince, contractState, icon, isBroken, isOverdue, rank, toneOf } from "../shared/states.js";
import { duration, exactly, lasting } from "../shared/times.js";
import { segmentInWords, shownFile } from "../shared/values.js";
import { counted, number } from "../shared/words.js";
import { commands, isInForce, responseLine, responsesTo } from "./responses.js";

/** @typedef {import("../types.js").TableIncident} Incident */
/** @typedef {import("../types.js").ObjectIncident} Part */
/** @typedef {(part: Part) => (import("../shared/states.js").Contract & {href: string}) | undefined} FindContract */

const CLAUSES_SHOWN = 2;
const LISTED_PERIODS = 10; // in an incident's record
const PRODUCTS_SHOWN = 6;
const SAME_ROUND = 5 * 60_000; // an incident opens a little after the run that it comes from

/** @param {{kind: string, severity: string, closed_at?: string | null}} incident */
export function incidentState({ kind, severity, closed_at }) {
  if (closed_at) return "resolved";
  return { unverified: "unverified", delivery: "blocked" }[kind] ?? severity;
}

/**
 * @param {import("../types.js").IndexEntry[]} contracts
 * @returns {FindContract}
 */
export function contractFinder(contracts) {
  const byPath = new Map(contracts.map((contract) => [`${contract.team}/${contract.id}`, contract]));
  return (part) => byPath.get(`${part.team}/${part.contract}`);
}

/** @param {Incident} incident */
export function titleOf({ table, objects: [worst] }) {
  // The end of a path says most, and a long one would push the rest off a phone's screen.
  return table?.split("/").filter(Boolean).slice(-2).join("/") ?? `${worst?.contract}: ${worst?.suite}`;
}

/**
 * @param {Incident} incident
 * @param {FindContract} contractOf
 */
export function incidentCard(incident, contractOf) {
  const { id, closed_at, opened_at, objects, table } = incident;
  const state = incidentState(incident);
  const title = element("a", { href: !closed_at && hrefTo(`incidents/${id}`), title: table }, titleOf(incident));
  const length = closed_at ? `lasted ${duration(Date.parse(closed_at) - Date.parse(opened_at))}` : lasting(opened_at);
  const own = closed_at ? [] : objects.filter((part) => part.can_respond !== false);
  return element(
    "article",
    { class: "incident", "data-tone": toneOf(state), "data-incident": id },
    element(
      "header",
      {},
      badge(state),
      box("what", box("heading", element("h3", {}, title), aside(code(id))), loadInWords(incident)),
      box(
        "when",
        element("strong", {}, length),
        aside(`since ${exactly(opened_at)}`),
        brokenEarlier(incident, contractOf),
      ),
    ),
    ...upstreamNotes(objects),
    box(
      "facts",
      fact("What broke", ...worstClauses(incident, contractOf)),
      fact("Who has it", ...teams(incident)),
      fact("Reaches", reached(incident)),
    ),
    own.length > 0 &&
      box(
        "queries",
        disclosure(`respond ${id}`, ["Acknowledge or snooze"], () => commands(id, own)),
      ),
  );
}

/**
 * A new load opens a new incident, which must not make an old failure look new.
 * @param {Incident} incident
 * @param {FindContract} contractOf
 */
function brokenEarlier({ objects, opened_at, closed_at }, contractOf) {
  const broken = objects.flatMap((part) => contractOf(part) ?? []).filter((each) => isBroken(contractState(each)));
  const [since = opened_at] = broken.flatMap((contract) => contractSince(contract) ?? []).sort();
  const isEarlier = Date.parse(opened_at) - Date.parse(since) >= SAME_ROUND;
  return !closed_at && isEarlier && element("span", { class: "earlier" }, "broken ", lasting(since));
}

/**
 * @param {string} name
 * @param {...import("../shared/dom.js").Child} content
 */
function fact(name, ...content) {
  return box("fact", element("h4", {}, name), ...content);
}

/** @param {Incident} incident */
export function loadInWords({ periods, file, segment }) {
  const [newest, ...earlier] = periods;
  const more = ` and ${periods.length < LISTED_PERIODS ? "" : "at least "}${number(earlier.length)} earlier`;
  const parts = [
    newest &&
      element(
        "span",
        { title: periods.join(", ") },
        element("strong", {}, periodName(newest)),
        earlier.length > 0 && more,
      ),
    file && shownFile(file),
    segment && element("span", {}, "mostly ", ...segmentInWords(segment)),
  ];
  return parts.some(Boolean) && element("p", { class: "load" }, ...joined(parts));
}

/** @param {Part[]} parts */
export function upstreamNotes(parts) {
  const causes = new Map(parts.flatMap(({ upstream }) => (upstream ? [[upstream.id, upstream]] : [])));
  return [...causes.values()].map(({ id, contract, table, period }) => {
    const link = element("a", { href: hrefTo(`incidents/${id}`) }, table ?? contract);
    const words = box("", "Look upstream first: ", link, ` also broke in the load of ${periodName(period)}.`);
    return box("upstream", icon("at_risk"), words);
  });
}

/**
 * Contracts on one table often break in the same way, which is said once.
 * @param {Incident} incident
 * @param {FindContract} contractOf
 */
function worstClauses({ objects, clause_count: count }, contractOf) {
  const all = objects.flatMap((part) => part.clauses.map((broken) => ({ part, broken })));
  const shown = all
    .filter(({ broken }, index) => all.findIndex((other) => other.broken.clause === broken.clause) === index)
    .sort((one, other) => rank(one.broken.severity) - rank(other.broken.severity))
    .slice(0, CLAUSES_SHOWN);
  const contracts = [...new Map(objects.map((part) => [`${part.team}/${part.contract}`, part])).values()];
  const links = contracts.map((part) => contractLink(part, contractOf(part)));
  return [
    element(
      "ul",
      { class: "plain" },
      ...shown.map(({ part, broken }) => brokenClause(part, broken, contractOf(part), 1)),
    ),
    aside(count > shown.length ? `${counted(count, "clause")} in all, in ` : "In ", ...joined(links, ", ")),
  ];
}

/**
 * @param {Part} part
 * @param {ReturnType<FindContract>} contract
 */
export function contractLink(part, contract) {
  return element("a", { href: contract && contractHref(contract) }, contract?.name ?? part.contract);
}

/**
 * @param {Part} part
 * @param {import("../types.js").BrokenClause} broken
 * @param {ReturnType<FindContract>} contract
 * @param {number} [mostDetails]
 */
export function brokenClause({ kind }, { clause, severity, summary, details = [] }, contract, mostDetails) {
  const link = clause && element("a", { href: contract && contractHref(contract, { clause }) }, code(clause));
  const lines = details.filter((line) => !summary.includes(line)).slice(0, mostDetails);
  return element(
    "li",
    { class: "broken" },
    icon(incidentState({ kind, severity })),
    box("", link, " ", summary, ...lines.map((line) => aside(line))),
  );
}

/** @param {Part} part A snooze may have ended since it was published. */
function mutedNow({ muted }) {
  const [, until] = /^snoozed until (\S+)$/.exec(muted ?? "") ?? [];
  if (!until) return muted;
  return isOverdue({ valid_until: until }) ? null : `snoozed until ${exactly(until)}`;
}

/** @param {Incident} incident */
export function teams({ objects, closed_at }) {
  return [...new Set(objects.map((part) => part.team))].map((team) => {
    const parts = objects.filter((part) => part.team === team);
    const responses = responsesTo(parts);
    const isUnanswered = (/** @type {Part} */ part) =>
      part.can_respond !== false &&
      incidentState(part) !== "warn" &&
      !mutedNow(part) &&
      !part.responses?.some(isInForce);
    const owners = [...new Set(parts.flatMap((part) => part.owner ?? []))].join(", ");
    const muted = parts.every(mutedNow) && !responses.some(isInForce) && parts.map(mutedNow)[0];
    return box(
      "team",
      box(
        "",
        element("strong", {}, team),
        owners && ` · ${owners}`,
        " ",
        !closed_at && parts.some(isUnanswered) && chip("not acknowledged"),
      ),
      ...responses.map(responseLine),
      muted && aside(`No alert: ${muted}`),
    );
  });
}

/** @param {Incident} incident */
export function reached({ products }) {
  if (!products.length) return aside("No known product");
  const links = products
    .slice(0, PRODUCTS_SHOWN)
    .map(({ id, name }) => element("a", { href: hrefTo("products", { node: `product:${id}` }) }, name ?? id));
  const more = products.length - links.length;
  return box("", ...joined([...links, more > 0 && `and ${number(more)} more`], ", "));
}
