// The product graph, with each node's state and what each failure reaches.

import { contractState, coverage, isBroken, rank } from "../shared/states.js";

/** @typedef {import("../types.js").Edge} Edge */

/**
 * @typedef {object} Vertex
 * @property {import("../types.js").ContractNode | import("../types.js").ProductNode} node
 * @property {import("../types.js").IndexEntry | undefined} contract
 * @property {string} state A product's is the worst of the contracts that it publishes.
 * @property {string} covers What the state is made of.
 * @property {Edge[]} leaving
 * @property {Edge[]} entering
 * @property {Vertex[]} reaches What is downstream, if it is a broken contract.
 * @property {Vertex[]} reachedBy The broken contracts that are upstream.
 */

/** @typedef {Map<string, Vertex>} Vertices */

/**
 * @param {import("../types.js").Graph} graph
 * @param {import("../types.js").IndexEntry[]} contracts
 * @returns {Vertices}
 */
export function verticesOf({ nodes, edges }, contracts) {
  const byKey = new Map(contracts.map((contract) => [`contract:${contract.id}`, contract]));
  /** @type {Vertices} */
  const all = new Map();
  for (const node of nodes) {
    const contract = byKey.get(node.key);
    const state = contract ? contractState(contract) : node.resolved ? "hidden" : "absent";
    const covers = contract ? coverage(contract) : "";
    all.set(node.key, { node, contract, state, covers, leaving: [], entering: [], reaches: [], reachedBy: [] });
  }
  for (const edge of edges) {
    all.get(edge.from)?.leaving.push(edge);
    all.get(edge.to)?.entering.push(edge);
  }
  for (const vertex of all.values()) {
    if (vertex.node.kind === "product") Object.assign(vertex, productState(vertex, all));
    if (!vertex.contract || !isBroken(vertex.state)) continue;
    vertex.reaches = downstream(vertex, all);
    for (const reached of vertex.reaches) reached.reachedBy.push(vertex);
  }
  return all;
}

/**
 * @param {Vertex} product
 * @param {Vertices} all
 */
function productState({ leaving }, all) {
  // What cannot be seen, or has not arrived, is not known to pass.
  const known = (/** @type {string} */ state) => (["hidden", "absent"].includes(state) ? "unverified" : state);
  const states = leaving.map((edge) => known(all.get(edge.to)?.state ?? "absent"));
  const [state = "unchecked"] = states.sort((one, other) => rank(one) - rank(other));
  return { state, covers: `publishes ${states.length} ${states.length === 1 ? "contract" : "contracts"}` };
}

/**
 * Nearest first. A failure passes through a product only to the outputs that are made from that input.
 * @param {Vertex} start
 * @param {Vertices} all
 */
export function downstream(start, all) {
  const reached = new Set([start.node.key]);
  for (const key of reached) {
    const vertex = all.get(key);
    if (!vertex || (vertex !== start && vertex.node.kind === "product")) continue;
    for (const edge of vertex.leaving) for (const next of [edge.to, ...(edge.feeds ?? [])]) reached.add(next);
  }
  return [...reached].slice(1).flatMap((key) => all.get(key) ?? []);
}

/**
 * The start, and all that it leads to.
 * @param {Vertex} start
 * @param {Vertices} all
 * @param {(vertex: Vertex) => string[]} next
 */
function closure(start, all, next) {
  const found = new Set([start]);
  for (const vertex of found) for (const key of next(vertex)) found.add(all.get(key) ?? start);
  return [...found];
}

/**
 * @param {Vertex} start
 * @param {Vertices} all
 */
export function upstream(start, all) {
  return closure(start, all, (vertex) => vertex.entering.map((edge) => edge.from)).slice(1);
}

/**
 * The connected components, worst first. A contract with no edges is left out.
 * @param {Vertices} all
 */
export function components(all) {
  const neighbours = (/** @type {Vertex} */ vertex) =>
    [...vertex.entering, ...vertex.leaving].flatMap((edge) => [edge.from, edge.to]);
  const left = new Set([...all.values()].sort((one, other) => rank(one.state) - rank(other.state)));
  const found = [];
  for (const vertex of left) {
    const component = closure(vertex, all, neighbours);
    for (const member of component) left.delete(member);
    if (component.length > 1 || vertex.node.kind === "product") found.push(component);
  }
  return found;
}
