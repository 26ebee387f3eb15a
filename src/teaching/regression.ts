/** A sparse vector. */
export interface Vector {
  readonly columns: Uint32Array;
  readonly values: Float32Array;
}

export interface Example {
  readonly vector: Vector;
  /** Logits that the weights add to. */
  readonly offsets: readonly number[];
  readonly label: number;
}

export interface Problem {
  readonly examples: readonly Example[];
  readonly columnCount: number;
  readonly optionCount: number;
  /** The prior variance of a weight, which scikit-learn calls C. */
  readonly variance: number;
  /** The prior correlation of a column's weights for neighbouring options. Options d apart have its dth power. */
  readonly correlation: number;
}

const MOST_PASSES = 200;
const MOST_NEWTON_STEPS = 30;

/** Weights are a matrix with a row for each column of a vector, and an entry in it for each option. */
export function product(weights: Float32Array, { columns, values }: Vector, optionCount: number): Float64Array {
  const sums = new Float64Array(optionCount);
  let at = 0;
  // Nearly all of teaching's time is spent here, so it takes four columns at once.
  for (; at + 4 <= columns.length; at += 4) {
    const a = (columns[at] as number) * optionCount;
    const b = (columns[at + 1] as number) * optionCount;
    const c = (columns[at + 2] as number) * optionCount;
    const d = (columns[at + 3] as number) * optionCount;
    const valueA = values[at] as number;
    const valueB = values[at + 1] as number;
    const valueC = values[at + 2] as number;
    const valueD = values[at + 3] as number;
    for (let option = 0; option < optionCount; option++) {
      (sums[option] as number) +=
        valueA * (weights[a + option] as number) +
        valueB * (weights[b + option] as number) +
        valueC * (weights[c + option] as number) +
        valueD * (weights[d + option] as number);
    }
  }
  for (; at < columns.length; at++) {
    const start = (columns[at] as number) * optionCount;
    for (let option = 0; option < optionCount; option++) {
      (sums[option] as number) += (values[at] as number) * (weights[start + option] as number);
    }
  }
  return sums;
}

function addToOption(weights: Float32Array, vector: Vector, optionCount: number, option: number, times: number) {
  const { columns, values } = vector;
  for (let at = 0; at < columns.length; at++) {
    (weights[(columns[at] as number) * optionCount + option] as number) += times * (values[at] as number);
  }
}

/**
 * Multinomial logistic regression by dual coordinate ascent (Shalev-Shwartz and Zhang, 2013), which needs few
 * passes and no step size. Each example keeps a belief, which ends as its predicted probabilities, and the weights
 * are always the sum of vector × (label − belief) × prior covariance. `tolerance` is in logits.
 */
export function fitWeights(problem: Problem, tolerance = 0.2): Float32Array {
  const { examples, columnCount, optionCount, variance, correlation } = problem;
  const weights = new Float32Array(columnCount * optionCount);
  // At least the correlation matrix's largest eigenvalue, so that no step overshoots.
  const spread = Math.min(optionCount, (1 + correlation) / (1 - correlation));
  const states = examples.map((example) => ({
    example,
    belief: new Float64Array(optionCount).fill(1, example.label, example.label + 1),
    stiffness: variance * spread * example.vector.values.reduce((total, value) => total + value * value, 0),
  }));
  const shuffle = seededShuffle();
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    let moved = 0;
    for (const { example, belief, stiffness } of shuffle(states)) {
      const logits = product(weights, example.vector, optionCount);
      for (let option = 0; option < optionCount; option++) (logits[option] as number) += example.offsets[option] ?? 0;
      const revised = revisedBelief(belief, logits, stiffness);
      // Most options are out of the running for most examples, and are not worth an update.
      const steps = belief.map((share, option) => {
        const step = share - (revised[option] as number);
        return Math.abs(step) * stiffness < tolerance / 20 ? 0 : step;
      });
      steps.forEach((step, option) => {
        (belief[option] as number) -= step;
        moved += (step * stiffness) ** 2;
      });
      correlated(steps, correlation).forEach((step, option) => {
        if (step !== 0) addToOption(weights, example.vector, optionCount, option, variance * step);
      });
    }
    if (moved <= examples.length * tolerance ** 2) break;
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

function correlated(steps: Float64Array, correlation: number): Float64Array {
  if (correlation === 0) return steps;
  return steps.map((_, to) =>
    steps.reduce((total, step, from) => total + step * correlation ** Math.abs(to - from), 0),
  );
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
