/** Why the GPU is not worth using, by each side's quickest time for one request. */
export function whyTooSlow(gpuMs: number, cpuMs: number): string | undefined {
  if (gpuMs < cpuMs) return undefined;
  return `the GPU is slower than the CPU here (${gpuMs.toFixed(1)} ms against ${cpuMs.toFixed(1)} ms)`;
}
