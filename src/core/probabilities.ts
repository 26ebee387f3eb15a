export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function softmax(logits: readonly number[], temperature = 1): number[] {
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp((logit - highest) / temperature));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** The first index of the maximum. */
export function argmax(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}
