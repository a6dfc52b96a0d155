// Show the view that the address names, and keep it up to date.

import { contractView } from "./contract/page.js";
import { incidentView } from "./incidents/page.js";
import { overviewView } from "./overview/page.js";
import { productsView } from "./products/page.js";
import { signedInAs, signOut } from "./session.js";
import { button, element } from "./shared/dom.js";
import { emptyPage, notice } from "./shared/parts.js";
import { replaceInPlace } from "./shared/redraw.js";
import { currentRoute, hrefTo } from "./shared/route.js";
import { hasDeadlinePassed } from "./shared/states.js";
import { refreshTimes } from "./shared/times.js";
import { visit } from "./shared/visits.js";
import { backtestView } from "./watch/backtest.js";

/**
 * @typedef {object} View
 * @property {unknown[]} sources The view is drawn again when one of these is no longer the same object.
 * @property {(params: URLSearchParams) => import("./shared/dom.js").Child[]} draw
 * @property {() => void} [arrive] Scrolls to what a new address is about.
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
async function viewAt(path) {
  const [kind, name, id] = path.split("/");
  if (path === "") return overviewView();
  if (path === "products") return productsView();
  if (path === "backtest") return backtestView();
  if (kind === "incidents" && name) return incidentView(name);
  if (kind === "contracts" && id) return contractView(path);
  if (kind === "contracts" || kind === "incidents") location.replace(hrefTo("", { team: name }));
  const home = element("a", { href: "#/" }, "The overview");
  return { sources: [null], draw: () => [emptyPage("No such page", "Check the address. ", home)] };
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
  replaceInPlace(main, element("div", {}, ...parts));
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
  if (!earlier) arrive(next, isFirst ? "load" : "page");
  else if (hasDeadlinePassed() || !isSame) draw(next.view);
}

/**
 * Draws the view for a new step in the browser's history.
 * @param {{path: string, view: View}} shown
 * @param {"load" | "page" | "parameters"} change
 */
function arrive({ path, view }, change) {
  main.removeAttribute("aria-busy");
  for (const link of document.querySelectorAll("[data-view]")) {
    const isHere = (link.getAttribute("data-view") === "products") === (path === "products");
    link.setAttribute("aria-current", String(isHere));
  }
  const isBack = visit(() => draw(view), change === "parameters");
  if (change === "page") main.focus({ preventScroll: true });
  if (isBack) return;
  if (change === "page") scrollTo(0, 0);
  const target = /** @type {HTMLElement | null} */ (main.querySelector("[data-target]"));
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
  view.arrive?.();
}

function navigate() {
  if (shown?.path === currentRoute().path) {
    latestRequest++; // of a view that was left before it had loaded
    arrive(shown, "parameters");
  } else {
    main.setAttribute("aria-busy", "true");
    refresh();
  }
}

async function start() {
  addEventListener("hashchange", navigate);
  addEventListener("redraw", () => shown && draw(shown.view));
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
