// The chart of what a clause has observed.

import { chartFrame } from "../shared/charts.js";
import { box, button, element, styled, svg } from "../shared/dom.js";
import { replaceKeepingFocus } from "../shared/focus.js";
import { labelOf, STATE_OF_LETTER } from "../shared/states.js";
import { dayName, dayOf, exactly } from "../shared/times.js";
import { loadUiState, saveUiState } from "../shared/ui-state.js";
import { counted, number } from "../shared/words.js";

/** @typedef {import("../types.js").ClauseResult} Clause */
/** @typedef {{name: string, state: string | undefined, value: number | null, unit: Clause["unit"]}} Point */

/**
 * @param {number} value
 * @param {Clause["unit"]} unit
 */
export function inUnit(value, unit) {
  if (unit === "epoch_seconds") return exactly(value * 1000);
  if (unit === "hours" || unit === "months") return counted(value, unit.slice(0, -1));
  return `${number(value)}${unit === "percent" ? "%" : ""}`;
}

/**
 * @param {Clause} clause
 * @param {import("../types.js").History} history
 * @param {import("../types.js").ClauseHistory} past
 */
export function valueChart(clause, history, past) {
  const latestUnit = past.unit === undefined ? clause.unit : past.unit;
  /** @type {(span: "runs" | "days", index: number, name: string) => Point} */
  const point = (span, index, name) => ({
    name,
    state: STATE_OF_LETTER.get(past[span].states.charAt(index)),
    value: past[span].observed[index] ?? null,
    unit: (past[span].units ? past[span].units[index] : latestUnit) ?? undefined,
  });
  const runs = history.runs.at.map((at, index) => point("runs", index, exactly(at))).filter((point) => point.state);
  const dates = history.days.at.map(dayOf);
  const [first = 0, last = 0] = [dates[0], dates.at(-1)];
  const days = Array.from({ length: last - first + 1 }, (_, n) =>
    point("days", dates.indexOf(first + n), dayName(first + n)),
  );
  const spans = Object.entries({ "By run": runs, "By day": days }).filter(
    ([, points]) => points.filter((point) => point.state).length > 1,
  );
  const holder = box("values");
  const show = (/** @type {number} */ chosen) => {
    saveUiState(`span ${clause.id}`, chosen);
    const switches = spans.map(([label], index) =>
      Object.assign(
        button(label, () => show(index)),
        { ariaPressed: String(index === chosen) },
      ),
    );
    const heading = box("heading", element("h3", {}, "Observed"), spans.length > 1 && box("switch", ...switches));
    replaceKeepingFocus(holder, heading, chart(clause, spans[chosen]?.[1] ?? []));
  };
  if (spans.length) show(Math.min(loadUiState(`span ${clause.id}`, 0), spans.length - 1));
  return spans.length ? holder : null;
}

/**
 * @param {Clause} clause
 * @param {Point[]} measured
 */
function chart({ id, unit, bounds = [] }, measured) {
  // A value in another unit has no place on this scale, but is still read out.
  const points = measured.map((point) => (point.unit === unit ? point : { ...point, value: null }));
  const all = [...points.flatMap((point) => point.value ?? []), ...bounds];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const across = (/** @type {number} */ index) => (100 * (index + 0.5)) / points.length;
  const down = (/** @type {number | null} */ value) =>
    value === null || high === low ? 90 : 90 - (72 * (value - low)) / (high - low);
  const steps = points.flatMap(({ state, value }, index) => {
    if (!state) return [];
    return value === null ? ["M"] : [`${across(index)} ${down(value)} `];
  });
  const d = `M${steps.join("")}`.replace(/M+/g, "M").replace(/M$/, "");
  const line = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, svg("path", { d }));
  const rule = (/** @type {string} */ className, /** @type {number} */ value, prefix = "") =>
    styled(box(className, element("span", {}, prefix + inUnit(value, unit))), { top: `${down(value)}%` });
  const isClear = (/** @type {number} */ value) => bounds.every((bound) => Math.abs(down(bound) - down(value)) > 14);
  const rules = [
    ...[...new Set(all.length ? [low, high] : [])].filter(isClear).map((value) => rule("rule", value)),
    ...bounds.map((value) => rule("rule limit", value, "limit ")),
  ];
  const dots = points.map(({ state, value }, index) => {
    const dot = state && element("span", { class: "dot", "data-tone": state });
    return dot && styled(dot, { left: `${across(index)}%`, top: `${down(value)}%` });
  });
  return chartFrame({
    label: `What ${id} observed`,
    count: points.length,
    describe: (index) => {
      const { name, state, value = null, unit: ownUnit } = measured[index] ?? {};
      return `${name}: ${state ? labelOf(state) : "not checked"}${value === null ? "" : `, ${inUnit(value, ownUnit)}`}`;
    },
    start: points.findLastIndex((point) => point.state),
    ends: [points[0]?.name ?? "", points.at(-1)?.name ?? ""],
    marks: [...rules, line, ...dots],
  });
}
