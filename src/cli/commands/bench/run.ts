import { listComputeDevices } from '../../../backends/coreml-loading.js';
import { chooseEngine } from '../../../backends/index.js';
import { asKevError, KevError } from '../../../core/errors.js';
import { type BenchResult, benchmark } from '../../../jobs/bench.js';
import { type EngineUnits, engineUnitsAmong, missingDevice } from '../../../jobs/engine-units.js';
import { notice } from '../../../loading/notice.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { loadOptionsOf, type ModelFlags } from '../../model-flags.js';
import { columns, openStdout } from '../../output.js';
import { showProgress } from '../../progress.js';
import { readRequestFile } from '../../read-input.js';

type BenchFlags = ModelFlags & Partial<EngineUnits> & { requestJson?: string; seconds: number; json?: boolean };

const TICKET = JSON.stringify({
  state: 'You billed our card twice this morning. Please refund the second payment before Friday.',
  questions: {
    team: {
      type: 'choice',
      instructions: 'Which team should handle this?',
      criteria: { billing: null, technical: null, sales: null },
    },
  },
});

export async function bench({ requestJson, seconds, json, ...flags }: BenchFlags): Promise<void> {
  checkLoadOptions(flags);
  const request = requestJson === undefined ? TICKET : await readRequestFile(requestJson, notice);
  const choices = await availableEngineUnits(flags);
  const write = await openStdout({ engine: choices[0]?.engine });
  const said = new Set<string>();
  const onNotice = (message: string): unknown => said.has(message) || (said.add(message) && notice(message));

  const results: BenchResult[] = [];
  for (const choice of choices) {
    if (process.stderr.isTTY) notice(`timing ${choice.engine} (units ${choice.units})…`);
    try {
      results.push(await benchmark({ ...loadOptionsOf(flags), ...choice, onNotice }, { request, seconds }));
    } catch (error) {
      if (choices.length === 1) throw error;
      onNotice(`${choice.engine} (units ${choice.units}) failed: ${asKevError(error).message}`);
      process.exitCode = 1;
    }
  }
  await write(json ? `${JSON.stringify({ version: 1, results }, undefined, 2)}\n` : table(results));
}

/** Core ML's come first. int8 precision exists only on the portable engine. */
async function availableEngineUnits({
  engine,
  units,
  precision,
}: Partial<EngineUnits> & ModelFlags): Promise<EngineUnits[]> {
  const choices = engineUnitsAmong({ engine: engine ?? (precision === 'int8' ? 'portable' : undefined), units });
  const portable = choices.filter((choice) => choice.engine === 'portable');
  if (portable.length === choices.length) return choices;
  try {
    const devices = await listComputeDevices({ onPhase: (phase) => showProgress({ phase }) });
    const available = choices.filter((choice) => !missingDevice(choice.units, devices));
    if (available.length > 0) return available;
    throw new KevError('engine_unavailable', `this Mac has no device for units ${units}; leave --units out`);
  } catch (error) {
    if (portable.length === 0) throw error;
    if (chooseEngine(undefined) === 'coreml') notice(`Core ML is left out: ${asKevError(error).message}`);
    return portable;
  }
}

function table(results: readonly BenchResult[]): string {
  return columns([
    ['model', 'engine', 'units', 'tokens', 'load ms', 'p50 ms', 'p95 ms', 'requests/s'],
    ...results.map(({ served_by: { model, engine, units }, ...result }) => [
      model,
      engine,
      units,
      String(result.input_tokens),
      result.load_ms.toFixed(0),
      ...[result.p50_ms, result.p95_ms, result.requests_per_second].map((figure) => figure.toFixed(1)),
    ]),
  ]);
}
