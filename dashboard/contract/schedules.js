/**
 * The commonest schedules in words. Null for the rest, which are shown as cron.
 * @param {string} schedule Five fields and a time zone.
 */
export function scheduleInWords(schedule) {
  const [minutes = "", hours = "", days, months, weekdays, zone] = schedule.split(" ");
  if (days !== "*" || months !== "*" || weekdays !== "*") return null;
  const isOne = (/** @type {string} */ field) => /^\d+$/.test(field);
  if (isOne(minutes) && isOne(hours)) return `Daily at ${hours.padStart(2, "0")}:${minutes.padStart(2, "0")} ${zone}`;
  if (isOne(minutes) && hours === "*") return "Every hour";
  if (isOne(minutes)) return everySoMany(hours, 24, "hours");
  if (hours !== "*") return null;
  return minutes === "*" ? "Every minute" : everySoMany(minutes, 60, "minutes");
}

/**
 * @param {string} field
 * @param {number} size
 * @param {string} unit
 */
function everySoMany(field, size, unit) {
  const values = field.split(",").map(Number);
  const step = size / values.length;
  return values.every((value, index) => value === (values[0] ?? 0) + index * step) ? `Every ${step} ${unit}` : null;
}
