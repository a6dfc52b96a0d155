// Show the view that the address names, and keep it up to date.

import { contractView } from "./contract/page.js";
import { overviewView } from "./overview/page.js";
import { productsView } from "./products/page.js";
import { signedInAs, signOut } from "./session.js";
import { button, element } from "./shared/dom.js";
import { replaceKeepingFocus } from "./shared/focus.js";
import { emptyPage, notice } from "./shared/parts.js";
import { currentRoute } from "./shared/route.js";
import { hasDeadlinePassed } from "./shared/states.js";
import { refreshTimes } from "./shared/times.js";
import { clearUiState } from "./shared/ui-state.js";

/**
 * @typedef {object} View
 * @property {unknown[]} sources The view is drawn again when one of these is no longer the same object.
 * @property {(params: URLSearchParams) => import("./shared/dom.js").Child[]} draw
 */

const REFRESH_SECONDS = 5;
const REFRESH_SECONDS_SIGNED_IN = 60; // there, each request is a paid call

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const connection = /** @type {HTMLElement} */ (document.querySelector("#connection"));

/** @type {{path: string, view: View, hasFailed?: boolean} | undefined} */
let shown;
let latestRequest = 0;

/**
 * @param {string} path
 * @returns {Promise<View>}
 */
function viewAt(path) {
  if (path === "") return overviewView();
  return path === "products" ? productsView() : contractView(path);
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function failedView(error) {
  const advice = `${messageOf(error)}. Check that the stack is running; this page keeps trying.`;
  return { sources: [advice], draw: () => [emptyPage("The results cannot be loaded", advice)] };
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {View} view */
function draw(view) {
  const { params } = currentRoute();
  let parts;
  try {
    parts = view.draw(params);
  } catch (error) {
    console.error(error);
    const advice = `${messageOf(error)}. They may be from another version of Lakepact: reload the page.`;
    parts = [emptyPage("The results cannot be shown", advice)];
  }
  replaceKeepingFocus(main, element("div", {}, ...parts));
  document.title = `${main.querySelector("h1")?.textContent} · Lakepact`;
}

/** A page is left alone unless its results have changed, so that a refresh takes away no selection. */
async function refresh() {
  const request = ++latestRequest;
  const { path } = currentRoute();
  const earlier = shown?.path === path ? shown : undefined;
  let next;
  let warning = "";
  try {
    next = { path, view: await viewAt(path) };
  } catch (error) {
    if (earlier && !earlier.hasFailed) warning = `These results could not be refreshed: ${messageOf(error)}.`;
    next = warning && earlier ? earlier : { path, view: failedView(error), hasFailed: true };
  }
  if (request !== latestRequest) return;
  const { sources } = next.view;
  const isSame = earlier && sources.every((source, index) => source === earlier.view.sources[index]);
  const isFirst = !shown;
  shown = next;
  if (connection.textContent !== warning) connection.replaceChildren(warning && notice("unverified", warning));
  if (!earlier) clearUiState();
  if (hasDeadlinePassed() || !isSame) draw(next.view);
  if (!earlier) arrive(path, isFirst);
}

/**
 * @param {string} path
 * @param {boolean} isFirst
 */
function arrive(path, isFirst) {
  main.removeAttribute("aria-busy");
  for (const link of document.querySelectorAll("[data-view]")) {
    const isHere = (link.getAttribute("data-view") === "products") === (path === "products");
    link.setAttribute("aria-current", String(isHere));
  }
  if (!isFirst) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  reveal();
}

/** Goes to the part of the page that the address points at, if it has one. */
function reveal() {
  const target = /** @type {HTMLElement | null} */ (main.querySelector("[data-target]"));
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
  const chosen = /** @type {HTMLElement | null} */ (main.querySelector(".graph [aria-current]"));
  const graph = chosen?.closest(".graph");
  graph?.scrollBy((chosen?.getBoundingClientRect().left ?? 0) - graph.clientWidth / 3, 0);
}

function navigate() {
  if (shown?.path === currentRoute().path) {
    latestRequest++; // of a view that was left before it had loaded
    main.removeAttribute("aria-busy");
    draw(shown.view);
    reveal();
  } else {
    main.setAttribute("aria-busy", "true");
    refresh();
  }
}

async function start() {
  addEventListener("hashchange", navigate);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  await refresh();
  const person = await signedInAs().catch(() => null);
  if (person) document.querySelector("#account")?.append(element("span", {}, person), button("Sign out", signOut));
  const pause = 1000 * (person ? REFRESH_SECONDS_SIGNED_IN : REFRESH_SECONDS);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) continue;
    refreshTimes();
    await refresh();
  }
}

start();
