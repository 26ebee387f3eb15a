export type Pooling = 'mean' | 'cls' | 'max';

/** One vector from the token vectors in `values`, which lie end to end. */
export function pool(values: Float32Array, width: number, pooling: Pooling): Float32Array {
  const pooled = values.slice(0, width);
  if (pooling === 'cls') return pooled;
  for (let start = width; start < values.length; start += width) {
    for (let at = 0; at < width; at++) {
      const value = values[start + at] as number;
      pooled[at] = pooling === 'max' ? Math.max(pooled[at] as number, value) : (pooled[at] as number) + value;
    }
  }
  return pooling === 'max' ? pooled : pooled.map((sum) => (sum * width) / values.length);
}

export function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let at = 0; at < a.length; at++) total += (a[at] as number) * (b[at] as number);
  return total;
}

export function weightedSum(vectors: readonly Float32Array[], weights: readonly number[]): Float32Array {
  const total = new Float32Array(vectors[0]?.length ?? 0);
  for (const [index, vector] of vectors.entries()) {
    const weight = weights[index] as number;
    for (let at = 0; at < total.length; at++) total[at] = (total[at] as number) + weight * (vector[at] as number);
  }
  return total;
}

/** The direction of the weighted sum. */
export function unitMean(vectors: readonly Float32Array[], weights: readonly number[]): Float32Array {
  const total = weightedSum(vectors, weights);
  return weightedSum([total], [1 / (Math.sqrt(dot(total, total)) || 1)]);
}
