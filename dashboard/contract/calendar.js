// A calendar of the periods in which a clause has offenders. A darker cell has a larger share of them.

import { box, element, styled } from "../shared/dom.js";
import { dateOf, dayOf } from "../shared/times.js";

/** @typedef {{period: string, weight: number, words: string}} Mark */
/** @typedef {{key: string, label: string}} Cell `key` is how the name of its period starts. */

/**
 * @typedef {object} Layout How the periods of one grain are set out on pages.
 * @property {number} prefix The length of the start of a name that its page shares.
 * @property {number} columns
 * @property {(page: string) => string} title
 * @property {(page: string) => (Cell | null)[]} cells
 */

const MOST_PAGES = 3;
const MONTH = new Intl.DateTimeFormat("en", { month: "short", timeZone: "UTC" });

/** @param {number} count */
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
/** @param {number} value */
const twoDigits = (value) => String(value).padStart(2, "0");
/** @param {string} date */
const daysSinceMonday = (date) => (new Date(date).getUTCDay() + 6) % 7;
/** @param {string} month */
const monthTitle = (month) => `${MONTH.format(Date.parse(month))} ${month.slice(0, 4)}`;

/**
 * @param {string} month
 * @returns {Cell[]}
 */
function daysOf(month) {
  const dates = upTo(31).map((n) => dateOf(dayOf(month) + n));
  return dates.filter((date) => date.startsWith(month)).map((key, n) => ({ key, label: String(n + 1) }));
}

/** @type {Record<string, Layout>} */
const LAYOUTS = {
  hour: {
    prefix: 10,
    columns: 6,
    title: (date) => date,
    cells: (date) => upTo(24).map((hour) => ({ key: `${date}T${twoDigits(hour)}`, label: twoDigits(hour) })),
  },
  day: {
    prefix: 7,
    columns: 7,
    title: monthTitle,
    cells: (month) => [...upTo(daysSinceMonday(month)).map(() => null), ...daysOf(month)],
  },
  week: {
    prefix: 7,
    columns: 5,
    title: monthTitle,
    cells: (month) => daysOf(month).filter(({ key }) => daysSinceMonday(key) === 0),
  },
  month: {
    prefix: 4,
    columns: 4,
    title: (year) => year,
    cells: (year) =>
      upTo(12).map((n) => ({ key: `${year}-${twoDigits(n + 1)}`, label: MONTH.format(Date.UTC(2000, n)) })),
  },
};

/**
 * Draws the newest pages that have a mark. The table beside it has every period, in words.
 * @param {Mark[]} marks Newest first.
 * @param {string} grain
 * @param {string} tone
 */
export function calendar(marks, grain, tone) {
  const layout = LAYOUTS[grain];
  const dated = marks.filter(({ period }) => !Number.isNaN(Date.parse(period)));
  if (!layout || !dated.length) return null;
  const pages = [...new Set(dated.map(({ period }) => period.slice(0, layout.prefix)))].slice(0, MOST_PAGES);
  const heaviest = Math.max(...dated.map((mark) => mark.weight)) || 1;
  const cell = (/** @type {Cell | null} */ found) => {
    const mark = found && dated.find(({ period }) => period.startsWith(found.key));
    if (!mark) return element("span", {}, found?.label);
    const level = Math.max(1, Math.ceil((3 * mark.weight) / heaviest));
    return element("span", { "data-level": level, "data-period": mark.period, title: mark.words }, found.label);
  };
  const weekdays = () => (grain === "day" ? [..."MTWTFSS"].map((letter) => element("i", {}, letter)) : []);
  const drawn = pages.reverse().map((page) => {
    const cells = box("cells", ...weekdays(), ...layout.cells(page).map(cell));
    return box("", element("strong", {}, layout.title(page)), styled(cells, { "--columns": layout.columns }));
  });
  const label = `Calendar of ${pages.map(layout.title).join(", ")}`;
  return element("div", { class: "calendar", role: "img", "aria-label": label, "data-tone": tone }, ...drawn);
}
