import { product, type Vector } from './features.js';

export interface LogisticProblem {
  readonly vectors: readonly Vector[];
  /** For each vector, the probability of each option. */
  readonly targets: readonly (readonly number[])[];
  /** The prior variance of each column's weights, which scikit-learn calls C. */
  readonly variances: Float32Array;
}

const MOST_PASSES = 200;
const MOST_NEWTON_STEPS = 30;

/**
 * Multinomial logistic regression by dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), which needs few
 * passes and no step size. Each example keeps a belief, which ends as its predicted probabilities, and the weights
 * are always the sum of vector × (target − belief) × prior variance. `tolerance` is in logits.
 */
export function fitLogistic({ vectors, targets, variances }: LogisticProblem, tolerance = 0.2): Float32Array {
  const optionCount = targets[0]?.length ?? 0;
  const weights = new Float32Array(variances.length * optionCount);
  const states = vectors.map((vector, row) => ({
    vector,
    belief: Float64Array.from(targets[row] as number[]),
    stiffness: vector.values.reduce(
      (total, value, at) => total + (variances[vector.columns[at] as number] as number) * value * value,
      0,
    ),
  }));
  const addToOption = ({ columns, values }: Vector, option: number, times: number): void => {
    for (let at = 0; at < columns.length; at++) {
      const column = columns[at] as number;
      (weights[column * optionCount + option] as number) +=
        times * (variances[column] as number) * (values[at] as number);
    }
  };
  const shuffle = seededShuffle();
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    let moved = 0;
    for (const { vector, belief, stiffness } of shuffle(states)) {
      revisedBelief(belief, product(weights, vector, optionCount), stiffness).forEach((revised, option) => {
        const step = (belief[option] as number) - revised;
        // Most options are out of the running for most examples, and are not worth an update.
        if (Math.abs(step) * stiffness < tolerance / 20) return;
        belief[option] = revised;
        moved += (step * stiffness) ** 2;
        addToOption(vector, option, step);
      });
    }
    if (moved <= vectors.length * tolerance ** 2) break;
  }
  return weights;
}

/** Solves `revised = softmax(logits − stiffness × (revised − belief))` by Newton's method on its logarithms. */
function revisedBelief(belief: Float64Array, logits: Float64Array, stiffness: number): Float64Array {
  const shares = belief.slice();
  const logs = belief.map((share) => Math.log(Math.max(share, 1e-30)));
  const gaps = new Float64Array(shares.length);
  for (let step = 0, change = 1; step < MOST_NEWTON_STEPS && change > 1e-3; step++) {
    let excess = -1;
    let slope = 0;
    for (let at = 0; at < shares.length; at++) {
      const share = shares[at] as number;
      const gap = (logits[at] as number) - stiffness * (share - (belief[at] as number)) - (logs[at] as number);
      const give = share / (1 + stiffness * share);
      gaps[at] = gap;
      excess += share + give * gap;
      slope += give;
    }
    change = 0;
    for (let at = 0; at < shares.length; at++) {
      const share = shares[at] as number;
      const move = ((gaps[at] as number) - excess / slope) / (1 + stiffness * share);
      logs[at] = Math.min(0, (logs[at] as number) + move);
      shares[at] = Math.exp(logs[at] as number);
      change += Math.abs((shares[at] as number) - share) * (1 + stiffness);
    }
  }
  return shares;
}

/** Shuffles in place. Coordinate ascent crawls when it meets examples in a fixed order. */
function seededShuffle(): <Item>(items: Item[]) => Item[] {
  let seed = 1;
  return <Item>(items: Item[]) => {
    for (let at = items.length - 1; at > 0; at--) {
      seed = (seed * 48271) % 0x7fffffff;
      const other = seed % (at + 1);
      [items[at], items[other]] = [items[other] as Item, items[at] as Item];
    }
    return items;
  };
}
