// A period is named by its start in the contract's time zone, so it is never moved to the reader's.

const WEEKDAY = new Intl.DateTimeFormat("en", { weekday: "short", timeZone: "UTC" });

/**
 * Such as "Sun 2013-06-02", or "Sun 2013-06-02 05:00 -04:00".
 * @param {string | null} period
 * @param {string | null} [grain]
 */
export function periodName(period, grain) {
  if (period === null) return "No period";
  const [, date = "", time, offset = ""] = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d)[\d:.]*(.*))?$/.exec(period) ?? [];
  if (Number.isNaN(Date.parse(date))) return period;
  if (grain === "month") return date.slice(0, 7);
  if (grain === "week") return `Week of ${date}`;
  return `${WEEKDAY.format(Date.parse(date))} ${date}${time ? ` ${time} ${offset.replace("Z", "UTC")}` : ""}`;
}
