/** What a model gives for one row, one value for each real option. */
export interface Scores {
  readonly logits: readonly number[];
  readonly probabilities: readonly number[];
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function softmax(logits: readonly number[], temperature = 1): number[] {
  const highest = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp((logit - highest) / temperature));
  const total = sum(weights);
  return weights.map((weight) => weight / total);
}

/** `temperature` is absolute: the one that the graph has already divided by is undone first. */
export function atTemperature(scores: Scores, temperature: number, graphTemperature: number): readonly number[] {
  if (temperature === graphTemperature) return scores.probabilities;
  return softmax(
    scores.logits.map((logit) => logit * graphTemperature),
    temperature,
  );
}

/** The first index of the maximum. */
export function argmax(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}
