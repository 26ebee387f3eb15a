import { throwIfAborted } from '../../core/abort.js';
import { KevError } from '../../core/errors.js';
import { sum } from '../../core/probabilities.js';
import type { Decision } from '../../core/response.js';
import { warningsOf, withWarnings } from '../../core/warnings.js';
import type { Run } from '../../runtime/decider.js';
import { type Failure, failureOf, httpError } from '../failure.js';
import { HTTP_LIMITS } from '../limits.js';
import type { ServedModel } from '../served-model.js';
import type { CallRow, RowCall, StateRow } from './call.js';

export type Outcome = Decision | Failure;

export const isFailure = (outcome: object): outcome is Failure => 'code' in outcome;

/**
 * The one call behind every adapter. All the rows take one place in the queue, and all are checked before any runs.
 * Unless `answersEachRow`, the first row that fails fails the call.
 */
export function decideRows(
  model: ServedModel,
  { config, rows, askedModel }: RowCall,
  { signal, answersEachRow }: { signal: AbortSignal; answersEachRow: boolean },
): Promise<Outcome[]> {
  const settle = <Result extends object>(outcome: Result | Failure, index: number): Result | Failure => {
    throwIfAborted(signal);
    if (answersEachRow || !isFailure(outcome)) return outcome;
    const { status, code, message, details } = outcome;
    throw httpError(status, code, rows.length > 1 ? `in row ${index}, ${message}` : message, details);
  };

  const characters = sum(
    rows.map((row) => ('failure' in row ? 0 : row.state.length + (row.questions?.json.length ?? 0))),
  );
  const { decider, overflow } = model;
  // With no overflow, each row must be counted far enough to meet the server's limit on a scan.
  const sharers = overflow && characters > HTTP_LIMITS.countedRowsCharacters ? rows.length : 1;
  const countedTokens = Math.floor(model.countedTokens / sharers);

  async function plan(row: CallRow): Promise<Run | Failure> {
    if ('failure' in row) return row.failure;
    const questions = (row.questions ?? config.questions)?.json as string;
    const request = await decider.encode({ state: row.state, questions }, { signal, countedTokens, overflow });
    return model.plan({ ...request, model: askedModel ?? request.model }, { signal, temperature: config.temperature });
  }

  async function decide(): Promise<Outcome[]> {
    if (config.questions) {
      decider.checkQuestionsFit(await decider.encode({ state: '""', questions: config.questions.json }, { signal }));
    }
    const runs = await inLanes(rows, async (row, index) => settle(await plan(row).catch(failureOf), index));
    return inLanes(runs, async (run, index) => {
      if (isFailure(run)) return run;
      const outcome = settle(await run().catch(failureOf), index);
      if (isFailure(outcome)) return outcome;
      const { rendered = [] } = (rows[index] as StateRow).questions ?? config.questions ?? {};
      return withWarnings(outcome, warningsOf([config, ...rendered]));
    });
  }
  return decider.admit(decide, signal);
}

/** Throws if a set's questions leave the model no room for a state. */
export async function checkSetFits(model: ServedModel, name: string, questionsJson: string): Promise<void> {
  try {
    await model.decider.checkQuestions(questionsJson);
  } catch (error) {
    const { code, message, details } = failureOf(error);
    throw new KevError(code, `in the question set ${name}, ${message}`, { details });
  }
}

/** Enough rows at once to fill the model's passes, and few enough that other requests get their turn. */
async function inLanes<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const errors: unknown[] = [];
  const waiting = items.entries();
  async function lane(): Promise<void> {
    for (const [index, item] of waiting) {
      try {
        results[index] = await work(item, index);
      } catch (error) {
        errors[index] = error;
      }
      if (errors.length > 0) return;
    }
  }
  await Promise.all(Array.from({ length: HTTP_LIMITS.rowsAtOnce }, lane));
  if (errors.length > 0) throw errors.find(Boolean);
  return results;
}
