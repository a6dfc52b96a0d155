const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** @param {number} value */
export function number(value) {
  return (Math.abs(value) < 1 ? SMALL : WHOLE).format(value);
}

/**
 * With as many digits as keep it on its own side of each limit: 10.001 beside 10 is not "10".
 * @param {number} value
 * @param {number[]} limits
 */
export function numberBeside(value, limits) {
  const isFaithful = (/** @type {string} */ text) =>
    limits.every((limit) => Math.sign(Number(text.replaceAll(",", "")) - limit) === Math.sign(value - limit));
  let text = number(value);
  for (let digits = String(Math.trunc(Math.abs(value))).length + 3; digits <= 21 && !isFaithful(text); digits++) {
    text = value.toLocaleString("en", { maximumSignificantDigits: digits });
  }
  return text;
}

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Never rounds up to 100% or down to 0%.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  return `${Math.min(Math.round(share * 10) / 10, share < 100 ? 99.9 : Infinity)}%`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), BYTE_UNITS.length - 1);
  return `${SMALL.format(count / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

/** @param {number} amount */
export function dollars(amount) {
  return amount > 0 && amount < 0.01
    ? "under $0.01"
    : amount.toLocaleString("en", { style: "currency", currency: "USD" });
}

/**
 * For our own phrases. Never for one that may start with a column's name.
 * @param {string} text
 */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * Whether each word of a search is somewhere in the texts.
 * @param {string | null} search
 * @param {(string | null | undefined)[]} texts
 */
export function matches(search, texts) {
  if (!search) return true;
  const all = texts.join(" ").toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => all.includes(word));
}
