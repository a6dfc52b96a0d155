import { load, loadIndex } from "../shared/data.js";
import { aside, box, code, element, joined, outsideLink } from "../shared/dom.js";
import { choice, definitionList, emptyPage, emptyPart, growingList, notice, section } from "../shared/parts.js";
import { contractHref, currentRoute } from "../shared/route.js";
import { badge, isBroken, labelOf, rank } from "../shared/states.js";
import { counted, number } from "../shared/words.js";
import { drawing, hrefOf } from "./drawing.js";
import {
  components,
  downstream,
  isActive,
  portsWithoutContract,
  publishers,
  shownState,
  upstream,
  verticesOf,
} from "./graph.js";

/** @typedef {import("./graph.js").Vertex} Vertex */
/** @typedef {import("./graph.js").Vertices} Vertices */

const MOST_DRAWN = 150;
const MOST_NAMED = 12;

/** @returns {Promise<import("../app.js").View>} */
export async function productsView() {
  const [index, graph] = await Promise.all([loadIndex(), load("graph.json")]);
  const draw = (/** @type {URLSearchParams} */ params) => {
    const all = verticesOf(graph ?? { nodes: [], edges: [] }, index.contracts);
    const key = params.get("node");
    return key ? onePage(all.get(key), all) : wholePage(all);
  };
  return { sources: [index, graph], draw, arrive };
}

/** Shows the title, and the chosen node in the middle of the graph below it. */
function arrive() {
  scrollTo(0, 0);
  const chosen = document.querySelector(".graph [aria-current]");
  const graph = chosen?.closest(".graph");
  if (!chosen || !graph) return;
  const [node, frame] = [chosen.getBoundingClientRect(), graph.getBoundingClientRect()];
  const shownHeight = Math.min(frame.bottom, innerHeight) - frame.top;
  graph.scrollBy(node.x - frame.x - (frame.width - node.width) / 2, node.y - frame.y - (shownHeight - node.height) / 2);
}

/** @param {Vertices} all */
function wholePage(all) {
  const parts = components(all);
  if (!parts.length) {
    const advice = ["Upload one (ODPS) under ", code("contracts/<team>/"), ". Its ports join contracts into a graph."];
    return [emptyPage("No data products yet", ...advice)];
  }
  const joinedUp = parts.flat();
  const active = joinedUp.filter(isActive);
  const products = active.filter((vertex) => vertex.node.kind === "product");
  const causes = [...all.values()]
    .filter((vertex) => vertex.contract && isBroken(vertex.state))
    .sort((one, other) => other.reaches.length - one.reaches.length || rank(one.state) - rank(other.state));
  let room = MOST_DRAWN;
  const drawn = parts.flatMap((part) => {
    const shown = part.slice(0, Math.max(room, 0));
    room -= part.length;
    return shown.length ? [drawing(shown)] : [];
  });
  const counts = `${counted(products.length, "product")} and ${counted(active.length - products.length, "contract")}`;
  return [
    box(
      "top",
      box("", element("h1", {}, headline(products)), element("p", { class: "lead" }, counts)),
      picker(joinedUp),
    ),
    causes.length > 0 &&
      section(
        "What the failures reach",
        "",
        growingList("causes", causes, 5, (cause) => reach(cause, all)),
      ),
    graphSection(drawn, joinedUp.length),
  ];
}

/** @param {Vertex[]} products */
function headline(products) {
  const affected = products.filter((vertex) => isBroken(vertex.state) || vertex.reachedBy.length).length;
  const unknown = products.filter((vertex) =>
    ["unverified", "unsure", "unchecked"].includes(shownState(vertex)),
  ).length;
  const ofAll = `of ${counted(products.length, "product")}`;
  if (affected) return `Failures reach ${number(affected)} ${ofAll}`;
  if (unknown) return `${number(unknown)} ${ofAll} could not be verified`;
  return products.length ? "No failure reaches a product" : "How contracts depend on each other";
}

/** @param {Vertex[]} vertices */
function picker(vertices) {
  const options = vertices.map(
    ({ node }) => /** @type {[string, string]} */ ([node.key, `${node.name} (${node.kind})`]),
  );
  options.sort((one, other) => one[1].localeCompare(other[1]));
  return box(
    "controls picker",
    choice("node", "Focus on a product or a contract", [["", "The whole graph"], ...options]),
  );
}

/** @param {Vertex[]} vertices */
function links(vertices) {
  const named = vertices.slice(0, MOST_NAMED).map((vertex) => element("a", { href: hrefOf(vertex) }, vertex.node.name));
  return joined([...named, vertices.length > MOST_NAMED && `and ${number(vertices.length - MOST_NAMED)} more`], ", ");
}

/**
 * @param {Vertex} cause
 * @param {Vertices} all
 */
function reach(cause, all) {
  const ofKind = (/** @type {string} */ kind) => links(cause.reaches.filter((vertex) => vertex.node.kind === kind));
  return box(
    "reach",
    badge(cause.state),
    box("", element("a", { href: hrefOf(cause), class: "title" }, cause.node.name), aside(cause.covers)),
    definitionList("inline stacked", [
      ["Published by", ...links(publishers(cause, all))],
      ["Products", ...ofKind("product")],
      ["Contracts", ...ofKind("contract")],
      ["Downstream", !cause.reaches.length && "Nothing is known to depend on it"],
    ]),
  );
}

/**
 * @param {HTMLElement[]} drawn
 * @param {number} total
 */
function graphSection(drawn, total) {
  const advice = `${MOST_DRAWN} of ${number(total)} are drawn. Focus on one to see what surrounds it.`;
  const meanings = [
    ["flow", "Data flows"],
    ["relationship", "A key refers back"],
    ["failing", "A failure travels"],
  ];
  const legend = meanings.map(([kind, words]) => element("span", {}, element("i", { class: `line ${kind}` }), words));
  return section(
    "Dependencies",
    "From left to right",
    total > MOST_DRAWN && notice("info", advice),
    box(
      "card",
      element("div", { class: "graph", "data-scroll": `graph ${currentRoute().params.get("node")}` }, ...drawn),
      box("legend", ...legend),
    ),
  );
}

/**
 * @param {Vertex | undefined} vertex
 * @param {Vertices} all
 */
function onePage(vertex, all) {
  if (!vertex) {
    const whole = element("a", { href: "#/products" }, "The whole graph");
    return [
      emptyPage("Nothing is known to depend on it", "A data product's ports add a contract to the graph. ", whole),
    ];
  }
  const { node, contract } = vertex;
  const [before, after] = [upstream(vertex, all), downstream(vertex, all)];
  const around = [...new Set([vertex, ...after, ...before])];
  const state = shownState(vertex);
  const own = [`${node.kind} ${node.id}`, node.version, state !== vertex.state && `itself: ${labelOf(vertex.state)}`];
  const title = box(
    "",
    box("titled", element("h1", {}, node.name), badge(state)),
    element("p", { class: "lead" }, ...joined([...own, vertex.covers])),
  );
  const controls = picker([...new Set([vertex, ...components(all).flat()])]);
  if (contract) controls.append(element("a", { href: contractHref(contract), class: "button" }, "Open the contract"));
  const graph =
    around.length > 1
      ? graphSection([drawing(around.slice(0, MOST_DRAWN), vertex)], around.length)
      : section("Dependencies", "", emptyPart("It depends on nothing, and nothing is known to depend on it."));
  return [
    box("focused", box("top", title, controls), box("about", ...about(vertex)), graph),
    box("panels even", related("Upstream", before), related("Downstream", after)),
  ];
}

/** @param {Vertex} vertex */
function about(vertex) {
  const { node, contract, reachedBy, unknownInputs } = vertex;
  const ports = portsWithoutContract(vertex);
  const product = node.kind === "product" ? node : null;
  const support = (product?.support ?? []).map(({ name, url }) => outsideLink(name, url));
  return [
    product?.purpose && element("p", { class: "purpose" }, product.purpose),
    definitionList("inline", [
      ["Team", node.team],
      ["Owner", product?.owner ?? contract?.owner],
      ["Support", ...joined(support, ", ")],
    ]),
    !node.resolved && notice("absent", "Other documents name this contract, and none with its id has been uploaded."),
    reachedBy.length > 0 && notice("at_risk", "Broken upstream: ", ...links(reachedBy)),
    unknownInputs.length > 0 && notice("unsure", "Missing or unverified upstream: ", ...links(unknownInputs)),
    ports.length > 0 && notice("unsure", `Input ports that name no contract: ${ports.join(", ")}`),
  ];
}

/**
 * @param {string} title
 * @param {Vertex[]} vertices
 */
function related(title, vertices) {
  const row = (/** @type {Vertex} */ vertex) => {
    const { name, kind, team } = vertex.node;
    const facts = aside(...joined([kind, team && `team ${team}`, vertex.covers]));
    return box(
      "reach",
      badge(shownState(vertex)),
      box("", element("a", { href: hrefOf(vertex), class: "title" }, name), facts),
    );
  };
  return vertices.length > 0 && section(title, "Nearest first", growingList(title, vertices, 10, row));
}
