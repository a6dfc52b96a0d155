import { chartFrame, meter, swatch } from "../shared/charts.js";
import { aside, box, element, styled } from "../shared/dom.js";
import { emptyPart, section } from "../shared/parts.js";
import { amendAddress } from "../shared/route.js";
import { contractState, countsInWords, isOverdue, labelOf, STATE_OF_LETTER } from "../shared/states.js";
import { dateOf, dayName, dayOf } from "../shared/times.js";
import { capitalised, number, percent, sum } from "../shared/words.js";

/** @typedef {import("../types.js").IndexEntry} Entry */

const MOST_DAYS = 90;
const FEWEST_DAYS = 30;

/**
 * A contract's letter for each of the last days, ending today. History holds only runs, so the days on which it has
 * been overdue or blocked are added here.
 * @param {Entry} contract
 */
export function daysUntilToday(contract) {
  const { days, blocked_since, valid_until } = contract;
  const behind = days ? Math.min(Math.max(dayOf() - dayOf(days.last), 0), MOST_DAYS) : 0;
  let letters = ((days?.states ?? "") + "-".repeat(behind)).slice(-MOST_DAYS).padStart(MOST_DAYS, "-");
  /** @type {(since: string, milder: RegExp, letter: string) => void} */
  const worsen = (since, milder, letter) => {
    const first = Math.max(MOST_DAYS - 1 - (dayOf() - dayOf(since)), 0);
    letters = letters.slice(0, first) + letters.slice(first).replace(milder, letter);
  };
  if (valid_until && isOverdue(contract)) worsen(valid_until, /[-pw]/g, "u");
  if (blocked_since && contractState(contract) !== "retired") worsen(blocked_since, /[-pwu]/g, "f");
  return letters;
}

/** @param {Entry[]} contracts */
function countsByDay(contracts) {
  /** @type {Record<string, number>[]} */
  const days = Array.from({ length: MOST_DAYS }, () => ({}));
  for (const letters of contracts.map(daysUntilToday)) {
    days.forEach((counts, index) => {
      const state = STATE_OF_LETTER.get(letters.charAt(index));
      if (state) counts[state] = (counts[state] ?? 0) + 1;
    });
  }
  const first = days.findIndex((counts) => Object.keys(counts).length);
  return first < 0 ? [] : days.slice(Math.min(first, MOST_DAYS - FEWEST_DAYS));
}

/**
 * @param {Entry[]} contracts
 * @param {string | null} chosen A date.
 */
export function overTime(contracts, chosen) {
  const days = countsByDay(contracts);
  const titled = (/** @type {Node} */ content) =>
    section("Over time", "Each contract's worst result of the day", content);
  if (!days.length) return titled(emptyPart(`Nothing was checked in the last ${MOST_DAYS} days.`));
  const totals = days.map((counts) => sum(Object.values(counts)));
  const states = [...STATE_OF_LETTER.values()];
  const bars = days.map((counts, index) => {
    const bar = box("bar", ...states.map((state) => (counts[state] ? swatch(state, counts[state]) : null)));
    return styled(bar, { height: `${(100 * (totals[index] ?? 0)) / Math.max(...totals)}%` });
  });
  const first = dayOf() - days.length + 1;
  const nameOf = (/** @type {number} */ index) => dayName(first + index);
  const start = chosen ? dayOf(chosen) - first : -1;
  const chart = chartFrame({
    label: "Contracts by state on each day",
    count: days.length,
    describe: (index) => `${nameOf(index)}: ${countsInWords(days[index] ?? {}) || "nothing was checked"}`,
    start: days[start] ? start : totals.findLastIndex(Boolean),
    choose: (index) => amendAddress({ day: dateOf(first + index) }),
    ends: [nameOf(0), "Today (UTC)"],
    marks: [box("bars", ...bars)],
  });
  const legend = states.map((state) => element("span", {}, swatch(state, 0), labelOf(state)));
  return titled(box("card padded", chart, box("legend", ...legend)));
}

/** @param {Entry[]} contracts */
export function byDimension(contracts) {
  /** @type {Map<string, import("../types.js").DimensionScore>} */
  const shares = new Map();
  for (const contract of contracts) {
    for (const [name, { held, checks }] of Object.entries(contract.dimensions)) {
      const total = shares.get(name) ?? { held: 0, checks: 0 };
      shares.set(name, { held: total.held + (isOverdue(contract) ? 0 : held), checks: total.checks + checks });
    }
  }
  const content = shares.size ? box("card padded", dimensions([...shares])) : emptyPart("No clause is checked.");
  return section("By dimension", "Checks that pass now", content);
}

/** @param {[string, import("../types.js").DimensionScore][]} shares */
export function dimensions(shares) {
  const worstFirst = shares.toSorted(([, one], [, other]) => one.held / one.checks - other.held / other.checks);
  const rows = worstFirst.map(([name, { held, checks }]) =>
    element(
      "li",
      {},
      element("span", {}, capitalised(name)),
      aside(`${number(held)} of ${number(checks)}`),
      element("strong", {}, percent(held, checks)),
      meter(held, checks),
    ),
  );
  return element("ul", { class: "dimensions" }, ...rows);
}
