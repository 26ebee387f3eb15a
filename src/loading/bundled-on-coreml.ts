import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { BackendOptions } from '../backends/backend.js';
import { withPortableOffer } from '../backends/coreml.js';
import { openBackend } from '../backends/index.js';
import { asKevError, KevError } from '../core/errors.js';
import type { LoadOptions, LoadPhase } from '../core/options.js';
import { softmax } from '../core/probabilities.js';
import type { Logits, Runner } from '../families/family.js';
import { ensureEntry, removeEntry } from '../store/cache-entry.js';
import type { Encoder } from '../tokenizer/encoder.js';
import type { LocatedModel } from './locate-model.js';
import { largestError, readStoredCases, STORED_REFERENCE, TOLERANCE } from './reference.js';

/**
 * The first two run the starter's networks, and their answers are unsure enough to show a drift. Each model also has
 * one of the others, since fp16 fails on long rows, and 16-bit indices on token ids over 32,767.
 */
const CHECKED_CASES = ['short-score', 'json-object', 'longest-row', 'long-state'];

/** A bundled model on Core ML, checked. Unless Core ML was named, the portable engine takes over if that fails. */
export async function openBundled(
  folder: LocatedModel,
  encoder: Promise<Encoder>,
  options: BackendOptions,
  asked: Pick<LoadOptions, 'engine' | 'units'>,
): Promise<Runner> {
  const mayFallBack = asked.engine !== 'coreml';
  try {
    return await openChecked(folder, encoder, { ...options, hasFallback: mayFallBack });
  } catch (cause) {
    const failure = asKevError(cause);
    if (!mayFallBack || options.signal.aborted || failure.code === 'invalid_option') throw failure;
    const reason = failure.message;
    // These units were chosen for Core ML, and the portable engine's GPU is often slower than its CPU.
    const portable = { ...options, units: asked.units === 'cpu-ne' ? asked.units : ('cpu' as const) };
    const runner = await folder.open(await openBackend('portable', portable), portable).catch((error) => {
      if (asKevError(error).code !== 'engine_unavailable') throw error;
      // As on an Intel Mac, or before macOS 14. Only Core ML's failure can be mended there.
      const message = `${reason}; the portable engine does not load here either`;
      throw new KevError(failure.code, message, { details: failure.details, cause: error });
    });
    options.notify(`the ${folder.name} model runs on the portable engine, because ${reason}`);
    if (asked.units === 'cpu-gpu') options.notify('units cpu-gpu run on the CPU; --engine portable would use the GPU');
    return runner;
  }
}

async function openChecked(folder: LocatedModel, encoder: Promise<Encoder>, given: BackendOptions): Promise<Runner> {
  let hasCompiled = false;
  const onPhase = (phase: LoadPhase): void => {
    hasCompiled ||= phase === 'compiling';
    given.onPhase(phase);
  };
  const options = { ...given, onPhase };
  const backend = await openBackend('coreml', options);
  const runner = await folder.open(backend, options);
  try {
    // The engine is chosen once, so no package may be left to fail later.
    if (options.hasFallback) await runner.loadAll?.();
    const key = createHash('sha256').update(`${await folder.fingerprint(options.cacheDir)}${backend.hardware}`);
    // Only a pass leaves this entry, so a model that failed is checked again at every start.
    const path = join(options.cacheDir, 'verdicts', 'v1', `${key.digest('hex')}-reference`);
    if (hasCompiled) await removeEntry(path);
    const build = async (): Promise<void> => {
      // A runner of its own: what the check left in the caches would change later answers' last digits.
      const checked = await folder.open(backend, options);
      await checkAnswers(folder, encoder, checked, backend.hardware, options).finally(() => checked.close());
    };
    await ensureEntry({ path, build, signal: options.signal });
    return runner;
  } catch (error) {
    await runner.close();
    throw error;
  }
}

/** In fp16, some of Apple's devices give results that are finite and wrong. */
async function checkAnswers(
  folder: LocatedModel,
  opening: Promise<Encoder>,
  runner: Runner,
  hardware: string,
  options: BackendOptions,
): Promise<void> {
  const cases = await readStoredCases(join(folder.modelDir, STORED_REFERENCE));
  const checked = cases.filter(({ name = '' }) => CHECKED_CASES.includes(name));
  await runner.loadAll?.();
  const encoder = await opening;
  const limits = { dateFacts: false, window: runner.window.tokens, countedTokens: 0, mayCut: false };
  const { temperature, graphTemperature } = encoder.loaded;
  for (const { json, probabilities } of checked) {
    const request = await encoder.call('encodeRequest', { json, ...limits });
    const logits: Logits[] = [];
    for (const step of runner.plan(request, { maxTokens: runner.window.tokens, overflow: 'refuse' }).steps) {
      logits.push(...(await runner.run([step])).flat());
    }
    const found = logits.map((each) => softmax(each, temperature / graphTemperature));
    const error = largestError(found, probabilities);
    if (error <= TOLERANCE) continue;
    const problem = `${hardware} answered a known request ${error.toFixed(4)} away from its reference, over ${TOLERANCE}`;
    throw withPortableOffer(
      new KevError('invalid_output', `${problem}; kev-serve doctor shows which --units are right`),
      options,
    );
  }
}
