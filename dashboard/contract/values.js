// The chart of what a clause has observed.

import { chartFrame, gridLine } from "../shared/charts.js";
import { box, button, element, styled, svg } from "../shared/dom.js";
import { amendAddress, currentRoute, redrawWith } from "../shared/route.js";
import { labelOf, STATE_OF_LETTER } from "../shared/states.js";
import { dateOf, dayName, dayOf, exactly } from "../shared/times.js";
import { numberBeside } from "../shared/words.js";
import { runHref } from "./links.js";

/** @typedef {import("../types.js").ClauseResult} Clause */
/** @typedef {{id: string, name: string, href?: string} & ReturnType<typeof resultAt>} Point */

/**
 * Every number that the clause compares with. `bounds` lacks those that a chart cannot draw, such as a group's.
 * @param {Clause} clause
 */
export function limitsOf({ bounds = [], expected }) {
  const written = expected?.replaceAll(",", "").match(/-?\d+(\.\d+)?/g) ?? [];
  return [...bounds, ...written.map(Number)];
}

/**
 * @param {number} value
 * @param {Clause["unit"]} unit
 * @param {number[]} [limits] The value is never rounded onto or across one of these.
 */
export function inUnit(value, unit, limits = []) {
  const isNear = (/** @type {number} */ limit) => Math.abs(limit - value) < 60;
  if (unit === "epoch_seconds") return exactly(value * 1000, limits.some(isNear));
  const text = numberBeside(value, limits);
  if (!unit) return text;
  return unit === "percent" ? `${text}%` : `${text} ${text === "1" ? unit.slice(0, -1) : unit}`;
}

/**
 * @param {import("../types.js").ClauseHistory} past
 * @param {"runs" | "days"} span
 * @param {number} index
 * @param {Clause["unit"]} [clauseUnit] For a history from before units were stored.
 */
export function resultAt(past, span, index, clauseUnit) {
  const { states, observed, units } = past[span];
  const latestUnit = past.unit === undefined ? clauseUnit : past.unit;
  return {
    state: STATE_OF_LETTER.get(states.charAt(index)),
    value: observed[index] ?? null,
    unit: (units ? units[index] : latestUnit) ?? undefined,
  };
}

/**
 * The address has its choices: `by` for every chart on the page, and `at` for the chart of `clause`.
 * @param {Clause} clause
 * @param {import("../types.js").History} history
 * @param {import("../types.js").ClauseHistory} past
 */
export function valueChart(clause, history, past) {
  const runs = history.runs.at.map((at, index) => {
    const id = history.runs.marks[index] ?? "";
    return { id, name: exactly(at), href: runHref(id), ...resultAt(past, "runs", index, clause.unit) };
  });
  const dates = history.days.at.map(dayOf);
  const [first = 0, last = 0] = [dates[0], dates.at(-1)];
  const days = Array.from({ length: last - first + 1 }, (_, n) => ({
    id: dateOf(first + n),
    name: dayName(first + n),
    ...resultAt(past, "days", dates.indexOf(first + n), clause.unit),
  }));
  const spans = Object.entries({ run: runs.filter((run) => run.state), day: days }).filter(
    ([, points]) => points.filter((point) => point.state).length > 1,
  );
  const chosen = spans.find(([by]) => by === currentRoute().params.get("by")) ?? spans[0];
  const switches = spans.map(([by]) => {
    const made = button(`By ${by}`, () => redrawWith({ clause: clause.id, by, at: null }));
    made.dataset.key = `${by} ${clause.id}`;
    return Object.assign(made, { ariaPressed: String(by === chosen?.[0]) });
  });
  const heading = box("heading", element("h3", {}, "Observed"), spans.length > 1 && box("switch", ...switches));
  return chosen && box("values", heading, chart(clause, chosen[1]));
}

/**
 * @param {Clause} clause
 * @param {Point[]} measured
 */
function chart(clause, measured) {
  const { id, unit, bounds = [] } = clause;
  const { params } = currentRoute();
  const linked = measured.findIndex((point) => params.get("clause") === id && point.id === params.get("at"));
  const limits = limitsOf(clause);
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
  const isClear = (/** @type {number} */ value) => bounds.every((bound) => Math.abs(down(bound) - down(value)) > 14);
  const rules = [
    ...[...new Set(all.length ? [low, high] : [])]
      .filter(isClear)
      .map((value) => gridLine(inUnit(value, unit, limits), down(value))),
    ...bounds.map((value) => gridLine(`limit ${inUnit(value, unit, limits)}`, down(value), "limit")),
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
      return `${name}: ${state ? labelOf(state) : "not checked"}${value === null ? "" : `, ${inUnit(value, ownUnit, limits)}`}`;
    },
    link: (index) => measured[index]?.href && element("a", { href: measured[index].href }, "Open this run"),
    start: linked < 0 ? points.findLastIndex((point) => point.state) : linked,
    choose: (index) => amendAddress({ clause: id, at: measured[index]?.id }),
    ends: [points[0]?.name ?? "", points.at(-1)?.name ?? ""],
    marks: [...rules, line, ...dots],
  });
}
