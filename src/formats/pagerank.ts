const DAMPING = 0.85;
/** On the sum of all changes in a round. The error left is under six times that. */
const TOLERANCE = 1e-10;

/** PageRank by power iteration. `links[n]` are the nodes that node `n` links to. The ranks add up to 1. */
export function pageRank(links: readonly ArrayLike<number>[]): Float64Array {
  const count = links.length;
  let ranks = new Float64Array(count).fill(1 / count);
  let next = new Float64Array(count);
  for (let change = Infinity; change > TOLERANCE; [ranks, next] = [next, ranks]) {
    // A node with no links shares its rank among all nodes.
    let dangling = 0;
    next.fill(0);
    for (let node = 0; node < count; node++) {
      const targets = links[node];
      if (targets.length === 0) dangling += ranks[node];
      const share = ranks[node] / targets.length;
      for (let index = 0; index < targets.length; index++) next[targets[index]] += share;
    }
    const base = (1 - DAMPING + DAMPING * dangling) / count;
    change = 0;
    for (let node = 0; node < count; node++) {
      next[node] = base + DAMPING * next[node];
      change += Math.abs(next[node] - ranks[node]);
    }
  }
  return ranks;
}
