import { element } from "./dom.js";
import { counted } from "./words.js";

const DAY = 86_400_000;
const DATE = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
/** @type {Intl.DateTimeFormatOptions} */
const TO_THE_MINUTE = {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZoneName: "short",
};
const MOMENT = new Intl.DateTimeFormat("en", TO_THE_MINUTE);
const INSTANT = new Intl.DateTimeFormat("en", { ...TO_THE_MINUTE, second: "2-digit" });

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return "under a minute";
  if (minutes < 120) return counted(minutes, "minute");
  return minutes < 2880 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
}

/** @type {Record<string, (age: number) => string>} */
const PHRASES = {
  ago: (age) => (age < 60_000 ? "just now" : `${duration(age)} ago`),
  lasting: (age) => `for ${duration(age)}`,
};

/**
 * @param {string} moment
 * @param {string} phrase
 */
function relative(moment, phrase) {
  const words = PHRASES[phrase]?.(Date.now() - Date.parse(moment));
  return element("time", { datetime: moment, title: exactly(moment), "data-phrase": phrase }, words);
}

/** @param {string | null | undefined} moment */
export function ago(moment) {
  return moment ? relative(moment, "ago") : "never";
}

/** @param {string | null | undefined} moment */
export function lasting(moment) {
  return moment ? relative(moment, "lasting") : null;
}

export function refreshTimes() {
  for (const time of document.querySelectorAll("time")) {
    const words = PHRASES[time.dataset.phrase ?? ""]?.(Date.now() - Date.parse(time.dateTime));
    if (words && words !== time.textContent) time.textContent = words;
  }
}

/**
 * @param {string | number} moment Shown in the user's time zone, with the zone's name.
 * @param {boolean} [withSeconds]
 */
export function exactly(moment, withSeconds = false) {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? String(moment) : (withSeconds ? INSTANT : MOMENT).format(date);
}

/**
 * The number of a UTC day, which is the unit that history is kept in.
 * @param {string} [date] Defaults to today.
 */
export function dayOf(date) {
  return Math.floor((date ? Date.parse(date) : Date.now()) / DAY);
}

/** @param {number} day */
export function dayName(day) {
  return DATE.format(day * DAY);
}

/** @param {number} day */
export function dateOf(day) {
  return new Date(day * DAY).toISOString().slice(0, 10);
}
