// Where a broken clause's offenders are: its periods, segment, groups and samples, and how many are accepted.

import { swatch } from "../shared/charts.js";
import { aside, box, code, element, styled } from "../shared/dom.js";
import { growingTable, notice, remark } from "../shared/parts.js";
import { periodName } from "../shared/periods.js";
import { toneOf } from "../shared/states.js";
import { exactly } from "../shared/times.js";
import { segmentInWords, shownFile, shownValue } from "../shared/values.js";
import { counted, number, percent } from "../shared/words.js";
import { calendar } from "./calendar.js";
import { inUnit, limitsOf } from "./values.js";

/** @typedef {import("../types.js").ClauseResult} Clause */
/** @typedef {import("../shared/dom.js").Child} Child */

const ROWS_AT_FIRST = 5;

/** @param {string} name */
const figure = (name) => ({ name, class: "figure" });

/**
 * @param {string} title
 * @param {...Child} content
 */
function part(title, ...content) {
  return box("offenders", element("h3", {}, title), ...content);
}

/** @param {Clause} clause A clause that passes has periods only if the newest one would not. */
function toneOfOffenders({ state }) {
  return state === "pass" ? "warn" : toneOf(state);
}

/**
 * @param {Clause} clause
 * @param {{observed: number, rows: number}} found
 */
function ofRows(clause, { observed, rows }) {
  return `${inUnit(observed, clause.unit, limitsOf(clause))} ${clause.unit === "groups" ? "in" : "of"} ${counted(rows, "row")}`;
}

/**
 * @param {Clause} clause
 * @param {string | null | undefined} setGrain
 */
export function periods(clause, setGrain) {
  const { periods: listed = [], period_count: count = 0, files = [] } = clause;
  if (!listed.length) return null;
  const grain = listed[0]?.period?.includes("T") ? "hour" : (setGrain ?? "day");
  const isCount = !clause.unit;
  const marks = listed.flatMap((found) => {
    const weight = Math.abs(found.observed) / (isCount ? found.rows || 1 : 1);
    const words = `${periodName(found.period, grain)}: ${ofRows(clause, found)}`;
    return found.period ? [{ period: found.period, weight, words }] : [];
  });
  const rows = listed.map(({ period, observed, rows }) => {
    const own = files.filter((file) => file.period === period).sort((one, other) => other.offenders - one.offenders);
    return [
      periodName(period, grain),
      inUnit(observed, clause.unit, limitsOf(clause)),
      number(rows),
      isCount && percent(observed, rows),
      own.length > 0 && box("", ...own.map(({ file }) => aside(shownFile(file)))),
    ];
  });
  const columns = [
    { name: "Period", class: "snug" },
    ...[clause.unit === "groups" ? "Broken" : "Offenders", "Rows", "Share"].map(figure),
    "Files",
  ];
  const rest = count > listed.length && remark(`These are the newest ${listed.length} of ${number(count)}.`);
  const table = box("", growingTable(`Periods of ${clause.id}`, columns, rows, ROWS_AT_FIRST), rest);
  return part(`In ${counted(count, "period")}`, box("periods", calendar(marks, grain, toneOfOffenders(clause)), table));
}

/**
 * @param {Clause} clause
 * @param {string | null | undefined} grain
 */
export function segment(clause, grain) {
  const { segment: found, periods: [newest] = [] } = clause;
  if (!found) return null;
  const when = newest?.period && ` (${periodName(newest.period, grain)})`;
  const title = element("strong", {}, "Mostly ", ...segmentInWords(found));
  return element("p", { class: "segment" }, title, `: ${ofRows(clause, found)}`, when);
}

/** @param {Clause} clause */
export function groups(clause) {
  const { groups: listed = [], group_count: count = 0, group_unit: unit } = clause;
  if (!listed.length) return null;
  const keys = Object.keys(listed[0]?.key ?? {});
  const largest = Math.max(...listed.map(({ observed }) => Math.abs(observed ?? 0))) || 1;
  const bar = (/** @type {number} */ value) =>
    styled(element("span", { class: "length", "data-tone": toneOfOffenders(clause) }), {
      "--part": Math.abs(value) / largest,
    });
  const rows = listed.map(({ key, observed, rows }) => [
    ...keys.map((name) => shownValue(key[name] ?? null)),
    observed === null ? "none" : inUnit(observed, unit, limitsOf(clause)),
    number(rows),
    observed !== null && unit !== "epoch_seconds" && bar(observed),
  ]);
  const columns = [...keys, figure("Observed"), figure("Rows"), { name: "Compared", class: "compared" }];
  return part(
    `${counted(count, "group breaks", "groups break")} it, worst first`,
    growingTable(`Groups of ${clause.id}`, columns, rows, ROWS_AT_FIRST),
    count > listed.length && remark(`These are the worst ${listed.length} of ${number(count)}.`),
  );
}

/** @param {Clause} clause */
export function accepted({ accepted: found }) {
  if (!found) return null;
  const { known, new: fresh, until, reason, severity = "fail" } = found;
  const sizes = [known > 0 && swatch("warn", known), fresh > 0 && swatch(severity, fresh)];
  return notice(
    fresh ? severity : "info",
    element("strong", {}, `${number(known)} accepted, ${number(fresh)} new`),
    element("span", { class: "meter", "aria-hidden": "true" }, ...sizes),
    `Accepted until ${exactly(until)}`,
    element("q", {}, reason),
    aside(fresh ? "A new offender breaks the clause." : "It breaks on a new offender, or on that date."),
  );
}

/**
 * @param {Clause} clause
 * @param {string | null | undefined} grain
 */
export function samples({ samples: found }, grain) {
  const keyText = (/** @type {object} */ key) => Object.entries(key).map(([name, value]) => `${name} = ${value}`);
  // Rows that have no value and no key to show differ in nothing.
  const distinct = new Map(found.map((sample) => [JSON.stringify(sample), sample]));
  const rows = [...distinct.values()].map(({ value, key, count, copies = count, period, file, line }) => [
    value !== undefined && shownValue(value),
    key && code(keyText(key).join(", ")),
    copies !== undefined && number(copies),
    period && periodName(period, grain),
    file && aside(shownFile(file)),
    line !== undefined && String(line),
  ]);
  const columns = ["Value", "Key", { name: "Rows", class: "snug" }, { name: "Period", class: "snug" }, "File", "Line"];
  const table = () => growingTable("Samples", columns, rows, rows.length);
  return rows.flat().some(Boolean) && box("offenders samples", element("h3", {}, "Samples"), table());
}
