// One watched figure over time, in the band that was expected of it.

import { chartFrame, gridLine } from "../shared/charts.js";
import { box, element, styled, svg } from "../shared/dom.js";
import { chip } from "../shared/parts.js";
import { periodName } from "../shared/periods.js";
import { currentRoute, redrawWith } from "../shared/route.js";
import { number, numberBeside } from "../shared/words.js";

/** @param {(number | null)[]} values */
function range(values) {
  const known = values.flatMap((value) => value ?? []).sort((one, other) => one - other);
  return { least: known[0] ?? Infinity, most: known.at(-1) ?? -Infinity };
}

/**
 * Takes in the band, but not so much of a wide one that the line is flattened.
 * @param {import("../types.js").FigureChart} figure
 * @returns {[number, number]}
 */
function scaleOf({ observed, low, high }) {
  const [own, all] = [range(observed), range([...observed, ...low, ...high])];
  const room = own.most > own.least ? 4 * (own.most - own.least) : Infinity;
  return [all.least >= own.least - room ? all.least : own.least, all.most <= own.most + room ? all.most : own.most];
}

/**
 * Every chart on the page points at the address's `period`, so that one load can be followed across its figures.
 * @param {import("../types.js").FigureChart} figure
 * @param {import("../types.js").WatchCharts} watch
 */
export function figureChart(figure, { periods, grain }) {
  const { label, observed, flagged } = figure;
  const suffix = figure.unit === "percent" ? "%" : "";
  const [least, most] = scaleOf(figure);
  const down = (/** @type {number | null | undefined} */ value) =>
    typeof value !== "number" || most === least
      ? 82
      : Math.min(99, Math.max(1, 82 - (66 * (value - least)) / (most - least)));
  const across = (/** @type {number} */ place) => (100 * place) / periods.length;

  const band = periods.map((_, index) => {
    const [low = null, high = null] = [figure.low[index], figure.high[index]];
    if (low === null || high === null) return "";
    return `M${across(index)} ${down(high) - 1}H${across(index + 1)}V${down(low) + 1}H${across(index)}z`;
  });
  const line = observed.map((value, index) => {
    const move = typeof observed[index - 1] === "number" ? "L" : "M";
    return value === null ? "" : `${move}${across(index + 0.5)} ${down(value)}h0`;
  });
  const paths = [svg("path", { d: band.join(""), class: "band" }), svg("path", { d: line.join(""), class: "trace" })];
  const flags = flagged.map((index) => {
    const place = { left: `${across(index + 0.5)}%`, top: `${down(observed[index])}%` };
    return styled(element("span", { class: "flag", "data-period": periods[index] }), place);
  });
  const rules = [...new Set(least <= most ? [least, most] : [])].map((value) =>
    gridLine(number(value) + suffix, down(value), value === least ? "floor" : ""),
  );

  const describe = (/** @type {number} */ index) => {
    const [value = null, low = null, high = null] = [observed[index], figure.low[index], figure.high[index]];
    const limits = low === null || high === null ? [] : [low, high];
    const shown = (/** @type {number} */ each) => numberBeside(each, [...limits, value ?? each]) + suffix;
    const expected = limits.length ? `expected ${[...new Set(limits.map(shown))].join(" to ")}` : "not judged";
    const verdict = flagged.includes(index) ? `flagged${limits.length ? `; ${expected}` : ""}` : expected;
    return `${periodName(periods[index] ?? "", grain)}: ${value === null ? "none" : shown(value)}, ${verdict}`;
  };
  const linked = periods.indexOf(currentRoute().params.get("period") ?? "");
  const chart = chartFrame({
    label,
    count: periods.length,
    describe,
    start:
      linked >= 0
        ? linked
        : (flagged.at(-1) ??
          Math.max(
            0,
            observed.findLastIndex((value) => value !== null),
          )),
    choose: (index) => redrawWith({ period: periods[index] }),
    ends: [periodName(periods[0] ?? "", grain), periodName(periods.at(-1) ?? "", grain)],
    marks: [...rules, svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...paths), ...flags],
  });
  const heading = box(
    "heading",
    element("h3", {}, label),
    flagged.length > 0 && chip(`${number(flagged.length)} flagged`),
  );
  return element("div", { class: "watched", "data-tone": "warn", "data-pinned": linked >= 0 && "" }, heading, chart);
}
