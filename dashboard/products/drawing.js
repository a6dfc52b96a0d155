import { aside, box, element, styled, svg } from "../shared/dom.js";
import { hrefTo } from "../shared/route.js";
import { icon, isBroken, labelOf, toneOf } from "../shared/states.js";
import { shownState } from "./graph.js";
import { layOut, NODE } from "./layout.js";

/** @typedef {import("./graph.js").Vertex} Vertex */

const LEAST_ZOOM = 0.8; // any wider and it scrolls, so that it can still be read

/** @param {number} width */
function zoomToFit(width) {
  const room = Math.min(document.documentElement.clientWidth * 0.95, 1168) - 52;
  return Math.max(LEAST_ZOOM, Math.min(1, room / width));
}

/** @param {Vertex} vertex */
export function hrefOf(vertex) {
  return hrefTo("products", { node: vertex.node.key });
}

/**
 * Nodes are links above a picture of the edges, so they work by keyboard.
 * @param {Vertex[]} vertices
 * @param {Vertex} [chosen]
 */
export function drawing(vertices, chosen) {
  const byKey = new Map(vertices.map((vertex) => [vertex.node.key, vertex]));
  const edges = vertices.flatMap((vertex) => vertex.leaving).filter(({ from, to }) => byKey.has(to) && from !== to);
  const { width, height, places, curves } = layOut([...byKey.keys()], edges);
  const lines = curves.map(({ edge, line, arrow }) => {
    const [from, to] = [byKey.get(edge.from), byKey.get(edge.to)];
    const carriesFailure = to?.reachedBy.some((cause) => cause === from || from?.reachedBy.includes(cause));
    const attributes = { class: `edge ${edge.kind}`, "data-failing": carriesFailure && "" };
    return svg("g", attributes, svg("path", { d: line }), svg("path", { d: arrow, class: "arrow" }));
  });
  lines.sort((one, other) => Number(one.hasAttribute("data-failing")) - Number(other.hasAttribute("data-failing")));
  const inReadingOrder = [...places].sort(([, one], [, other]) => one.x - other.x || one.y - other.y);
  const nodes = inReadingOrder.map(([key, { x, y }]) => {
    const place = { left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` };
    return styled(nodeLink(/** @type {Vertex} */ (byKey.get(key)), chosen), place);
  });
  const canvas = box("canvas", svg("svg", { width, height, "aria-hidden": "true" }, ...lines), ...nodes);
  return styled(canvas, { width: `${width}px`, height: `${height}px`, zoom: zoomToFit(width) });
}

/**
 * @param {Vertex} vertex
 * @param {Vertex | undefined} chosen
 */
function nodeLink(vertex, chosen) {
  const { node, covers } = vertex;
  const state = shownState(vertex);
  const attributes = {
    href: hrefOf(vertex),
    class: `node ${node.kind}`,
    title: [node.name, covers].filter(Boolean).join(": "),
    "data-tone": toneOf(state),
    "data-state": state,
    "data-broken": isBroken(state) && "",
    "aria-current": vertex === chosen && "true",
  };
  return element(
    "a",
    attributes,
    element("strong", {}, node.name),
    element("span", { class: "state" }, icon(state), labelOf(state), aside(node.kind)),
  );
}
