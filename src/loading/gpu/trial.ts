import type { ModelQueue } from '../../runtime/model-queue.js';
import { readingOnly } from '../../tokenizer/encoder.js';
import { whyTooSlow } from './speed-rule.js';

/** On logits, where a sure answer hides no drift. At temperature 1 it moves a probability by at most 0.005. */
const TOLERANCE = 0.01;
/** A GPU that is this many times slower is not timed again. */
const HOPELESS = 10;

const TICKET = 'My card was charged twice this morning, and now I cannot log in. Please refund one payment by Friday.';
const TEAM = { type: 'choice', instructions: 'Which team?', criteria: { billing: null, technical: null, sales: null } };
/** The starter's reader runs only for such a question. */
const FACT = { type: 'noul', instructions: 'Was the card charged twice?' };
const request = (state: string, questions: object): string => JSON.stringify({ state, questions });

/** The GPU compiles its shaders in this one. */
const FIRST = request(`0. ${TICKET}`, { TEAM, FACT });
/** Each has a state that is in no cache. */
const TIMED = [1, 2, 3].map((count) => request(`${count}. ${TICKET}`, { TEAM, FACT }));
/** A state that is cached, and one that takes several passes. */
const LAST = [request(`3. ${TICKET}`, { FACT }), request(`${TICKET} `.repeat(12), { TEAM })];

/** Asks both the same requests, one at a time. Says why the GPU should not be used, if it should not. */
export async function whyNotGpu(gpu: ModelQueue, cpu: ModelQueue, signal?: AbortSignal): Promise<string | undefined> {
  const quickest = { gpu: Number.POSITIVE_INFINITY, cpu: Number.POSITIVE_INFINITY };
  for (const json of [FIRST, ...TIMED, ...LAST]) {
    const found = await answer(gpu, json, signal);
    const wanted = await answer(cpu, json, signal);
    const error = Math.max(...wanted.logits.map((logit, at) => Math.abs(logit - (found.logits[at] as number))));
    if (!(error <= TOLERANCE)) return `the GPU's logits are ${error.toFixed(4)} from the CPU's, over ${TOLERANCE}`;
    if (!TIMED.includes(json)) continue;
    quickest.gpu = Math.min(quickest.gpu, found.ms);
    quickest.cpu = Math.min(quickest.cpu, wanted.ms);
    const isSettled = json === TIMED.at(-1) || quickest.gpu > HOPELESS * quickest.cpu;
    const reason = isSettled && whyTooSlow(quickest.gpu, quickest.cpu);
    if (reason) return reason;
  }
  return undefined;
}

function answer(queue: ModelQueue, json: string, signal?: AbortSignal): Promise<{ logits: number[]; ms: number }> {
  const { encoder, runner } = queue.model;
  return queue.admit(async () => {
    const encoded = await encoder.call('encode', { json, ...readingOnly(runner.window.tokens) }, signal);
    const started = performance.now();
    const { logits } = await queue.ask(encoded, { maxTokens: runner.window.tokens, overflow: 'truncate' }, signal);
    return { logits: logits.flat(), ms: performance.now() - started };
  }, signal);
}
