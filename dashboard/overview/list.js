import { strip } from "../shared/charts.js";
import { aside, box, element, joined, table } from "../shared/dom.js";
import { choice, emptyPart, notice, searchBox, section } from "../shared/parts.js";
import { replaceInPlace } from "../shared/redraw.js";
import { contractHref, hrefWith } from "../shared/route.js";
import {
  badge,
  contractSince,
  contractState,
  countsInWords,
  coverage,
  isBroken,
  labelOf,
  rank,
  tally,
} from "../shared/states.js";
import { ago, lasting } from "../shared/times.js";
import { counted, matches, number } from "../shared/words.js";
import { daysUntilToday } from "./trends.js";

/** @typedef {import("../types.js").IndexEntry} Entry */
/** @typedef {{contract: Entry, state: string}} Row */

const PAGE_SIZE = 50;
const alphabetically = new Intl.Collator("en", { numeric: true }).compare;

/** @type {Map<string, (one: Row, other: Row) => number>} */
const ORDERS = new Map([
  ["state", (one, other) => rank(one.state) - rank(other.state)],
  ["name", (one, other) => alphabetically(one.contract.name, other.contract.name)],
  ["team", (one, other) => alphabetically(one.contract.team, other.contract.team)],
  ["checked", (one, other) => alphabetically(other.contract.checked_at ?? "", one.contract.checked_at ?? "")],
]);

/**
 * @param {Entry[]} contracts
 * @param {URLSearchParams} params
 */
export function contractList(contracts, params) {
  const { name, isReversed } = orderIn(params);
  const rows = contracts.map((contract) => ({ contract, state: contractState(contract) }));
  rows.sort((one, other) => (isReversed ? -1 : 1) * (ORDERS.get(name)?.(one, other) ?? 0));
  const states = [...new Set(["broken", ...rows.map((row) => row.state)])].sort(
    (one, other) => rank(one) - rank(other),
  );
  const results = box("");
  const count = element("span", { role: "status" });
  const redraw = (/** @type {URLSearchParams} */ searched) => {
    const found = rows.filter((row) => isWanted(row, searched));
    count.textContent = `${found.length < rows.length ? `${number(found.length)} of ` : ""}${counted(rows.length, "contract")}`;
    replaceInPlace(results, found.length ? pageOf(found, searched) : nothingFound());
  };
  redraw(params);
  const options = states.map((state) => /** @type {[string, string]} */ ([state, labelOf(state)]));
  const controls = [
    searchBox("Search contracts", redraw),
    choice("state", "Filter by state", [["", "All states"], ...options]),
  ];
  const made = section("All contracts", count, box("controls", ...controls), alsoBroken(rows, params), results);
  return Object.assign(made, { id: "contracts", tabIndex: -1 });
}

/** @param {URLSearchParams} params */
function orderIn(params) {
  const sort = params.get("sort") ?? "state";
  return { name: sort.replace(/^-/, ""), isReversed: sort.startsWith("-") };
}

/**
 * @param {Row} row
 * @param {URLSearchParams} params
 */
function isWanted({ contract, state }, params) {
  const { name, id, team, owner, domain, tags } = contract;
  const wanted = params.get("state") || state;
  const isInState = wanted === "broken" ? isBroken(state) : wanted === state;
  return isInState && matches(params.get("q"), [name, id, team, owner, domain, ...tags]);
}

/**
 * One kind of failure is easily taken for them all.
 * @param {Row[]} rows
 * @param {URLSearchParams} params
 */
function alsoBroken(rows, params) {
  const wanted = params.get("state") ?? "";
  const others = isBroken(wanted) ? rows.filter(({ state }) => isBroken(state) && state !== wanted) : [];
  const all = element("a", { href: hrefWith({ state: "broken", page: null }) }, "Show all that are broken");
  const counts = countsInWords(tally(others.map((row) => row.state)));
  return others.length > 0 && notice("info", `Also broken: ${counts}. `, all);
}

function nothingFound() {
  const all = element("a", { href: hrefWith({ q: null, state: null, page: null }) }, "Clear the search and the state");
  return emptyPart("No contract matches. ", all);
}

/**
 * @param {Row[]} rows
 * @param {URLSearchParams} params
 */
function pageOf(rows, params) {
  const pages = Math.ceil(rows.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, Number.parseInt(params.get("page") ?? "", 10) || 1));
  const columns = [
    sortable("State", "state", params),
    sortable("Contract", "name", params),
    sortable("Team", "team", params),
    { name: "Clauses", class: "quiet" },
    { name: "Last 30 days", class: "snug" },
    sortable("Checked", "checked", params),
  ];
  const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  return box("card listing", table("Contracts", columns, shown.map(cells)), pages > 1 && pager(page, pages));
}

/**
 * @param {number} page
 * @param {number} pages
 */
function pager(page, pages) {
  const step = (/** @type {string} */ label, /** @type {number} */ to) => {
    if (to < 1 || to > pages) return element("span", {});
    const link = element("a", { href: hrefWith({ page: to > 1 ? to : null }), class: "button" }, label);
    link.addEventListener("click", () => document.getElementById("contracts")?.scrollIntoView());
    return link;
  };
  const steps = [step("Previous", page - 1), aside(`Page ${page} of ${pages}`), step("Next", page + 1)];
  return element("nav", { class: "pager", "aria-label": "Pages" }, ...steps);
}

/**
 * @param {string} name
 * @param {string} order
 * @param {URLSearchParams} params
 * @returns {import("../shared/dom.js").Column}
 */
function sortable(name, order, params) {
  const present = orderIn(params);
  const isPresent = present.name === order;
  const href = hrefWith({ sort: isPresent && !present.isReversed ? `-${order}` : order, page: null });
  return {
    name,
    class: `by-${order}`,
    heading: element("a", { href }, name),
    sort: isPresent && (present.isReversed ? "descending" : "ascending"),
  };
}

/** @param {Row} row */
function cells({ contract, state }) {
  const { id, version, status, drifted, hidden_suites: hidden } = contract;
  const link = element("a", { href: contractHref(contract), class: "title" }, contract.name);
  const remarks = [drifted > 0 && `${number(drifted)} overridden`, hidden > 0 && `${counted(hidden, "object")} hidden`];
  const counts = [...coverage(contract).split(" · "), ...remarks];
  return [
    box("", badge(state), isBroken(state) && aside(lasting(contractSince(contract)))),
    box(
      "",
      link,
      aside(
        ...joined([
          id === contract.name ? version : `${id} ${version}`,
          !["active", "retired"].includes(status) && status,
        ]),
      ),
    ),
    box("", contract.team, contract.domain && aside(contract.domain)),
    box("", ...joined(counts.map((text) => text && element("span", { class: "unbroken" }, text)))),
    strip(daysUntilToday(contract), "days"),
    box("", ago(contract.checked_at), !contract.results_final && aside("running now")),
  ];
}
