import { load, loadIndex } from "../shared/data.js";
import { box, code, element, joined } from "../shared/dom.js";
import { choice, emptyPage, emptyPart } from "../shared/parts.js";
import { refusalList } from "../shared/refusals.js";
import { hrefWith } from "../shared/route.js";
import { contractState, icon, isBroken, isOverdue, labelOf, tally, toneOf } from "../shared/states.js";
import { ago } from "../shared/times.js";
import { counted, number, sum } from "../shared/words.js";
import { backtestView } from "../watch/backtest.js";
import { attention } from "./attention.js";
import { contractList } from "./list.js";
import { byDimension, overTime } from "./trends.js";

/** @typedef {import("../types.js").IndexEntry} Entry */

const TILES = ["broken", "critical", "fail", "blocked", "unverified", "warn", "pass"];
/** @type {[string, (contract: Entry) => (string | null)[]][]} What the whole page can be narrowed by. */
const SCOPES = [
  ["team", (contract) => [contract.team]],
  ["domain", (contract) => [contract.domain]],
  ["tag", (contract) => contract.tags],
];

/** @returns {Promise<import("../app.js").View>} */
export async function overviewView() {
  // A folder that `backtest --out` wrote may have nothing else.
  const found = await load("index.json");
  if (!found?.contracts?.length && (await load("backtest.json"))) return backtestView();
  const index = found ?? (await loadIndex());
  return { sources: [index], draw: (params) => overview(index, params) };
}

/**
 * @param {import("../types.js").Index} index
 * @param {URLSearchParams} params
 */
function overview(index, params) {
  if (!index.contracts.length) return [noContracts(), refusalList(index.refusals)];
  const scopes = SCOPES.filter(([name]) => params.get(name));
  const contracts = index.contracts.filter((contract) =>
    scopes.every(([name, valuesOf]) => valuesOf(contract).includes(params.get(name))),
  );
  const live = contracts.filter((contract) => contractState(contract) !== "retired");
  const refusals = index.refusals.filter((refusal) => !params.get("team") || refusal.team === params.get("team"));
  const scope = scopes.map(([name]) => `${name} ${params.get(name)}`).join(", ");
  const titled = (/** @type {string} */ title, /** @type {HTMLElement} */ lead) =>
    box("top", box("", element("h1", {}, title), lead), box("controls", ...scopeChoices(index.contracts, params)));
  if (!contracts.length) {
    return [
      titled("No contract matches these filters", element("p", { class: "lead" }, `Only ${scope}`)),
      emptyPart(element("a", { href: "#/" }, "Show all contracts")),
      refusalList(refusals),
    ];
  }
  return [
    titled(headline(live), ageOfData(live, scope)),
    tiles(live, params.get("state")),
    ...attention(live, index),
    refusalList(refusals),
    live.length > 0 && box("panels trends", overTime(live, params.get("day")), byDimension(live)),
    contractList(contracts, params),
  ];
}

function noContracts() {
  const local = [", or add a run with ", code("lakepact check --out"), "."];
  const others = " If you expected to see some, ask an admin to add you to their team's group.";
  return emptyPage("No contracts yet", "Upload one under ", code("contracts/<team>/"), ...local, others);
}

/** @param {Entry[]} contracts */
function headline(contracts) {
  const states = contracts.map(contractState);
  const { unverified, warn } = tally(states);
  const broken = states.filter(isBroken).length;
  const ofAll = `of ${counted(contracts.length, "contract")}`;
  if (broken) return `${number(broken)} ${ofAll} ${broken === 1 ? "is" : "are"} broken`;
  if (unverified) return `${number(unverified)} ${ofAll} could not be verified`;
  if (warn) return `Nothing is broken; ${number(warn)} ${ofAll} ${warn === 1 ? "has" : "have"} a warning`;
  return contracts.length ? "Every contract is kept" : "No active contracts here";
}

/**
 * @param {Entry[]} contracts
 * @param {string} scope
 */
function ageOfData(contracts, scope) {
  const times = contracts.flatMap((contract) => contract.checked_at ?? []).sort();
  const spread = Date.parse(times.at(-1) ?? "") - Date.parse(times[0] ?? "");
  const overdue = contracts.filter(isOverdue).length;
  const hidden = sum(contracts.map((contract) => contract.hidden_suites));
  const parts = [
    scope && `Only ${scope}`,
    times.length > 0 && element("span", {}, "Newest result ", ago(times.at(-1))),
    !times.length && (contracts.length ? "Nothing has been checked yet" : "All are retired"),
    spread >= 60_000 && element("span", {}, "oldest ", ago(times[0])),
    overdue > 0 && `${number(overdue)} overdue`,
    hidden > 0 && `${counted(hidden, "object")} hidden from you`,
  ];
  return element("p", { class: "lead" }, ...joined(parts));
}

/**
 * @param {Entry[]} contracts
 * @param {URLSearchParams} params
 */
function scopeChoices(contracts, params) {
  return SCOPES.map(([name, valuesOf]) => {
    const values = [...new Set(contracts.flatMap(valuesOf))].flatMap((value) => value || []).sort();
    const options = values.map((value) => /** @type {[string, string]} */ ([value, value]));
    const isOfUse = values.length > 0 || params.has(name);
    return isOfUse && choice(name, `Filter by ${name}`, [["", `All ${name}s`], ...options]);
  });
}

/**
 * @param {Entry[]} contracts
 * @param {string | null} chosen
 */
function tiles(contracts, chosen) {
  const states = contracts.map(contractState);
  const counts = tally([...states, ...states.filter(isBroken).map(() => "broken")]);
  const links = TILES.filter((state) => state !== "blocked" || counts.blocked).map((state) => {
    const count = counts[state] ?? 0;
    const attributes = {
      href: hrefWith({ state: state === chosen ? null : state, page: null, q: null }),
      "aria-current": String(state === chosen),
      "data-tone": count ? toneOf(state) : "none",
    };
    const label = element("span", {}, icon(state), labelOf(state));
    const link = element("a", attributes, element("strong", {}, number(count)), " ", label);
    link.addEventListener("click", () => state === chosen || addEventListener("hashchange", showList, { once: true }));
    return link;
  });
  return element("nav", { class: "tiles card", "aria-label": "Contracts by state" }, ...links);
}

function showList() {
  const list = document.getElementById("contracts");
  list?.focus({ preventScroll: true });
  list?.scrollIntoView();
}
