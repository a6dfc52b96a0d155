// What the watch has seen of one object: its findings, and a chart of each figure.

import { aside, box, disclosure, element } from "../shared/dom.js";
import { emptyPart, growingList, remark } from "../shared/parts.js";
import { periodName } from "../shared/periods.js";
import { currentRoute, hrefWith } from "../shared/route.js";
import { icon } from "../shared/states.js";
import { counted, number, numberBeside } from "../shared/words.js";
import { figureChart } from "./figure.js";

/** @typedef {import("../types.js").WatchCharts} Watch */
/** @typedef {import("../types.js").Finding} Finding */

const CHARTS_AT_FIRST = 7;

/**
 * @param {string} name
 * @param {Watch} watch
 */
export function watchedObject(name, watch) {
  const { periods, figures, findings, steady, left_out: leftOut } = watch;
  if (!periods.length) return [emptyPart("No period has closed yet.")];
  const charts = (/** @type {Watch["figures"]} */ some) =>
    box("watched-figures", ...some.map((figure) => figureChart(figure, watch)));
  const atFirst = Math.max(CHARTS_AT_FIRST, figures.findLastIndex((figure) => figure.flagged.length) + 1);
  const rest = figures.slice(atFirst);
  const summary = `${counted(rest.length, "more figure")}, never flagged`;
  const unshown = [
    steady > 0 && `${counted(steady, "figure")} that never changed`,
    leftOut > 0 && `${number(leftOut)} more for lack of room`,
  ].filter(Boolean);
  return [
    findings.length > 0 &&
      box(
        "spaced",
        findingList(
          name,
          findings.toSorted((one, other) => Date.parse(other.period) - Date.parse(one.period)),
          watch.grain,
        ),
      ),
    box(
      "card padded",
      charts(figures.slice(0, atFirst)),
      rest.length > 0 &&
        box(
          "queries",
          disclosure(`figures ${name}`, [summary], () => [charts(rest)]),
        ),
      legend(),
      unshown.length > 0 && remark(`Not drawn: ${unshown.join(", and ")}.`),
    ),
  ];
}

export function legend() {
  const meanings = { trace: "Observed", band: "Expected, from the periods before", flag: "Flagged" };
  const keys = Object.entries(meanings).map(([kind, words]) =>
    element("span", {}, element("i", { class: kind }), words),
  );
  return element("div", { class: "legend watch-key", "data-tone": "warn" }, ...keys);
}

/**
 * @param {string} key
 * @param {Finding[]} findings Newest first.
 * @param {string | undefined} grain
 */
export function findingList(key, findings, grain) {
  const row = (/** @type {Finding} */ { period, message, related }) => {
    const isChosen = period === currentRoute().params.get("period");
    const link = element(
      "a",
      { href: hrefWith({ period }), "aria-current": isChosen && "true" },
      periodName(period, grain),
    );
    const changes = () => [element("ul", { class: "plain" }, ...related.map(change))];
    const summary = `${counted(related.length, "other change")} with the same cause`;
    const more = related.length > 0 && box("queries", disclosure(`related ${key} ${message}`, [summary], changes));
    return box(
      "finding",
      icon("warn"),
      link,
      box("", message.startsWith(`${period} `) ? message.slice(period.length + 1) : message, more),
    );
  };
  return growingList(`findings ${key}`, findings, 5, row);
}

/** @param {import("../types.js").Change} found */
function change({ column, metric, value, segment, observed, expected: { low, high } }) {
  const what = [
    metric.replace("_", " "),
    column && `in ${column}`,
    value && `(${value})`,
    segment && `where ${segment.column} is ${segment.value}`,
  ];
  const figures = `${numberBeside(observed, [low, high])}; expected ${number(low)} to ${number(high)}`;
  return element("li", {}, aside(`${what.filter(Boolean).join(" ")}: ${figures}`));
}
