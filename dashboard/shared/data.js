import { fetchData } from "../session.js";

const TIMEOUT_SECONDS = 45;

/** @type {Map<string, {text: string, value: unknown}>} */
const loaded = new Map();

/**
 * Null if there is no such file. A file that has not changed gives the very same object as before.
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function load(path) {
  const text = await loadText(path);
  if (text === null) return null;
  if (loaded.get(path)?.text !== text) loaded.set(path, { text, value: parsed(path, text) });
  return loaded.get(path)?.value;
}

/** @returns {Promise<import("../types.js").Index>} */
export async function loadIndex() {
  const index = await load("index.json");
  if (!index) throw new Error("data/index.json is missing");
  return index;
}

/**
 * A request that hangs must fail, or the page would stop judging whether its results are overdue.
 * @param {string} path
 * @returns {Promise<string | null>}
 */
export function loadText(path) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`data/${path} did not answer`)), 1000 * TIMEOUT_SECONDS);
    fetchData(path)
      .then((reply) => {
        if (!reply.ok && reply.status !== 404) throw new Error(`data/${path} answered ${reply.status}`);
        return reply.ok ? reply.text() : null;
      })
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/**
 * @param {string} path
 * @param {string} text
 */
function parsed(path, text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`data/${path} is not JSON`);
  }
}
