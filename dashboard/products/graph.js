// The product graph, with each node's state and what each failure reaches.

import { contractState, coverage, isBroken, rank } from "../shared/states.js";
import { counted } from "../shared/words.js";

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
 * @property {Vertex[]} unknownInputs The contracts upstream that are not known to pass or to fail.
 */

/** @typedef {Map<string, Vertex>} Vertices */

const UNKNOWN = ["unverified", "absent", "hidden"];

/**
 * @param {import("../types.js").Graph} graph
 * @param {import("../types.js").IndexEntry[]} contracts
 * @returns {Vertices}
 */
export function verticesOf({ nodes, edges }, contracts) {
  const byKey = new Map(contracts.map((contract) => [`contract:${contract.id}`, contract]));
  /** @type {Vertices} */
  const all = new Map();
  const inGraph = new Set(nodes.map((node) => node.key));
  const others = [...byKey].filter(([key]) => !inGraph.has(key)).map(([key, contract]) => nodeOf(key, contract));
  for (const node of [...nodes, ...others]) {
    const contract = byKey.get(node.key);
    const state = contract ? contractState(contract) : node.resolved ? "hidden" : "absent";
    const covers = contract ? coverage(contract) : "";
    const links = { leaving: [], entering: [], reaches: [], reachedBy: [], unknownInputs: [] };
    all.set(node.key, { node, contract, state, covers, ...links });
  }
  for (const edge of edges) {
    all.get(edge.from)?.leaving.push(edge);
    all.get(edge.to)?.entering.push(edge);
  }
  for (const vertex of all.values()) {
    if (vertex.node.kind === "product") Object.assign(vertex, productState(vertex, all));
  }
  for (const vertex of [...all.values()].filter(({ node }) => node.kind === "contract")) {
    const affected = () => downstream(vertex, all).filter(isActive);
    if (isBroken(vertex.state)) vertex.reaches = affected();
    for (const reached of vertex.reaches) reached.reachedBy.push(vertex);
    if (!UNKNOWN.includes(vertex.state) && isActive(vertex)) continue;
    for (const reached of affected()) reached.unknownInputs.push(vertex);
  }
  return all;
}

/**
 * A site that `check --out` wrote has contracts that its graph lacks.
 * @param {string} key
 * @param {import("../types.js").IndexEntry} contract
 * @returns {import("../types.js").ContractNode}
 */
function nodeOf(key, { id, name, team, version, status }) {
  return { kind: "contract", key, id, name, team, version, status, resolved: true };
}

/** @param {Vertex} vertex */
export function isActive({ state }) {
  return state !== "retired";
}

/**
 * @param {Vertex} product
 * @param {Vertices} all
 */
function productState({ node, leaving }, all) {
  const outputs = leaving.map((edge) => all.get(edge.to)?.state ?? "absent").filter((state) => state !== "retired");
  // What cannot be seen, or has not arrived, is not known to pass.
  const states = outputs.map((state) => (UNKNOWN.includes(state) ? "unverified" : state));
  const [worst = "unchecked"] = states.sort((one, other) => rank(one) - rank(other));
  const isRetired = node.status?.trim().toLowerCase() === "retired";
  return { state: isRetired ? "retired" : worst, covers: `publishes ${counted(states.length, "contract")}` };
}

/**
 * A pass is not a plain pass if an input is broken, or is not known to pass.
 * @param {Vertex} vertex
 */
export function shownState(vertex) {
  const { state, reachedBy, unknownInputs } = vertex;
  if (!["pass", "warn", "unchecked"].includes(state)) return state;
  if (reachedBy.length) return "at_risk";
  return unknownInputs.length || portsWithoutContract(vertex).length ? "unsure" : state;
}

/** @param {Vertex} vertex */
export function portsWithoutContract({ node }) {
  return node.kind === "product" ? node.input_ports.filter((port) => !port.contract).map((port) => port.name) : [];
}

/**
 * The active products that publish a contract.
 * @param {Vertex} contract
 * @param {Vertices} all
 */
export function publishers({ entering }, all) {
  return entering.flatMap((edge) => (edge.kind === "output" && all.get(edge.from)) || []).filter(isActive);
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
 * Nearest first. The mirror of `downstream`: of a product's inputs, only those that an output is made from.
 * @param {Vertex} start
 * @param {Vertices} all
 */
export function upstream(start, all) {
  const sources = (/** @type {Vertex} */ { node, entering }) => {
    if (node !== start.node && node.kind === "product") return [];
    const inputs = entering.flatMap((edge) => (edge.kind === "output" && all.get(edge.from)?.entering) || []);
    return [...entering, ...inputs.filter((edge) => edge.feeds?.includes(node.key))].map((edge) => edge.from);
  };
  return closure(start, all, sources).slice(1);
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
