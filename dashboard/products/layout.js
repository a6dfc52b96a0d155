// Lay a graph out in columns, so that data flows from left to right.

/** @typedef {{from: string, to: string}} Link */
/** @typedef {{column: number, y: number, height: number, neighbours: Slot[]}} Slot A node, or an edge passing by. */

export const NODE = { width: 184, height: 66 };
const GAP = { across: 44, down: 14 };
const SWEEPS = 8;

/**
 * @template {Link} T
 * @param {string[]} keys
 * @param {T[]} edges Between those keys.
 */
export function layOut(keys, edges) {
  const columnOf = columnsOf(keys, edges);
  /** @type {Slot[][]} */
  const columns = Array.from({ length: Math.max(...columnOf.values()) + 1 }, () => []);
  /** @type {(column: number, height: number) => Slot} */
  const place = (column, height) => {
    const slot = { column, height, y: 0, neighbours: [] };
    columns[column]?.push(slot);
    return slot;
  };
  const slots = new Map(keys.map((key) => [key, place(columnOf.get(key) ?? 0, NODE.height)]));
  const routes = edges.map((edge) => {
    const ends = /** @type {[Slot, Slot]} */ ([slots.get(edge.from), slots.get(edge.to)]);
    const isBackward = ends[0].column > ends[1].column;
    const [left, right] = isBackward ? [ends[1], ends[0]] : ends;
    const passing = Array.from({ length: right.column - left.column - 1 }, (_, n) => place(left.column + 1 + n, 0));
    const way = [left, ...passing, right];
    way.forEach((slot, index) => {
      slot.neighbours.push(...[way[index - 1] ?? [], way[index + 1] ?? []].flat());
    });
    return { edge, way, isBackward };
  });
  const height = arrange(columns);
  return {
    width: leftOf(columns.length) - GAP.across,
    height,
    places: new Map([...slots].map(([key, slot]) => [key, { x: leftOf(slot.column), y: slot.y - NODE.height / 2 }])),
    curves: routes.map(({ edge, way, isBackward }) => ({ edge, ...curve(way, isBackward) })),
  };
}

/** @param {number} column */
function leftOf(column) {
  return column * (NODE.width + GAP.across);
}

/**
 * Each node goes to the right of all that feed it, except along the edges that close a cycle.
 * @param {string[]} keys
 * @param {Link[]} edges
 */
function columnsOf(keys, edges) {
  const targets = (/** @type {string} */ key) => edges.filter((edge) => edge.from === key).map((edge) => edge.to);
  /** @type {string[]} */
  const order = [];
  const seen = new Set();
  const visit = (/** @type {string} */ key) => {
    if (seen.has(key)) return;
    seen.add(key);
    targets(key).forEach(visit);
    order.unshift(key);
  };
  const fed = new Set(edges.map((edge) => edge.to));
  const sources = keys.filter((key) => !fed.has(key));
  [...sources, ...keys].forEach(visit);
  const columns = new Map(keys.map((key) => [key, 0]));
  const at = (/** @type {string} */ key) => columns.get(key) ?? 0;
  for (const [index, key] of order.entries()) {
    for (const next of targets(key))
      if (order.indexOf(next) > index) columns.set(next, Math.max(at(next), at(key) + 1));
  }
  for (const key of sources) if (targets(key).length) columns.set(key, Math.min(...targets(key).map(at)) - 1);
  return columns;
}

/**
 * Moves each slot towards its neighbours, sweeping to and fro, and returns the height of the whole.
 * @param {Slot[][]} columns
 */
function arrange(columns) {
  for (const column of columns) stack(column);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const side = sweep % 2 ? 1 : -1;
    for (const column of side < 0 ? columns : columns.toReversed()) {
      for (const slot of column) {
        const beside = slot.neighbours.filter((neighbour) => neighbour.column === slot.column + side);
        if (beside.length) slot.y = beside.reduce((total, neighbour) => total + neighbour.y, 0) / beside.length;
      }
      stack(column.sort((one, other) => one.y - other.y));
    }
  }
  const all = columns.flat();
  const top = Math.min(...all.map((slot) => slot.y - slot.height / 2));
  for (const slot of all) slot.y -= top;
  return Math.max(...all.map((slot) => slot.y + slot.height / 2));
}

/**
 * Separates slots that overlap, and leaves the column's middle where it was.
 * @param {Slot[]} column
 */
function stack(column) {
  let [floor, pushed] = [Number.NEGATIVE_INFINITY, 0];
  for (const slot of column) {
    const y = Math.max(slot.y, floor + slot.height / 2);
    pushed += y - slot.y;
    slot.y = y;
    floor = y + slot.height / 2 + GAP.down;
  }
  for (const slot of column) slot.y -= pushed / column.length;
}

/**
 * @param {Slot[]} way From left to right.
 * @param {boolean} isBackward It runs lower, clear of an edge that may go the other way.
 */
function curve(way, isBackward) {
  const yOf = (/** @type {Slot} */ slot) => slot.y + (isBackward && slot.height ? 16 : 0);
  const hops = way.slice(1).map((to, index) => {
    const from = way[index] ?? to;
    const [start, end] = [leftOf(to.column) - GAP.across, leftOf(to.column)];
    const middle = (start + end) / 2;
    return `${index ? "L" : "M"}${start} ${yOf(from)}C${middle} ${yOf(from)} ${middle} ${yOf(to)} ${end - 5} ${yOf(to)}h5`;
  });
  const tip = /** @type {Slot} */ (way.at(isBackward ? 0 : -1));
  const back = isBackward ? 7 : -7;
  const arrow = `M${leftOf(tip.column) + (isBackward ? NODE.width : 0)} ${yOf(tip)}l${back} -4v8z`;
  return { line: hops.join(""), arrow };
}
