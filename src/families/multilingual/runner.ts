import QuickLRU from 'quick-lru';
import { type Backend, type BackendOptions, passesPerBatch } from '../../backends/backend.js';
import { allFinished } from '../../core/abort.js';
import type { EncodedQuestion } from '../../core/request.js';
import type { Settings } from '../../embedders/bert/folder.js';
import { piecesOf } from '../../embedders/bert/pieces.js';
import { openChecked } from '../../embedders/checked.js';
import type { Network } from '../../embedders/pooled-embedder.js';
import type { Embedding } from '../../embedders/types.js';
import { fitRequest } from '../common/fit.js';
import type { Logits, Runner, Step } from '../family.js';
import { type Judge, readHead } from './head.js';
import { type MultilingualPrompt, type MultilingualRequest, WINDOW } from './tokens.js';

/** An option takes 5 kB. */
const QUESTIONS_KEPT = 64;

interface Work extends Step {
  run(): Promise<Logits[]>;
}

type LazyVector = () => Promise<Float32Array>;

interface PreparedQuestion {
  /** The instruction's, then each option's. */
  readonly vectors: readonly LazyVector[];
  judge?: Judge;
}

/** The state and each of a question's texts are embedded apart, so a question that was seen before costs no pass. */
export async function openRunner(
  { network, settings, headPath }: { network: Network; settings: Settings; headPath: string },
  backend: Backend,
  options: BackendOptions,
): Promise<Runner<MultilingualRequest, Work>> {
  const head = await readHead(headPath, settings.width);
  const embedder = await openChecked(network, backend, options);
  const questions = new QuickLRU<string, PreparedQuestion>({ maxSize: QUESTIONS_KEPT });

  /** Gives the last layer's vector, which is made by the first call. */
  function lazyVector(ids: readonly number[]): LazyVector {
    let embedding: Promise<Embedding[]> | undefined;
    return async () => {
      embedding ??= embedder.embedSplit([{ pieces: piecesOf(ids, settings), isCut: false }]).catch((error) => {
        embedding = undefined;
        throw error;
      });
      return ((await embedding)[0] as Embedding).vector.subarray(0, settings.width);
    };
  }

  function workFor({ type, prompt: { texts } }: EncodedQuestion<MultilingualPrompt>, state: LazyVector): Work[] {
    const isYesNo = type === 'noul';
    const key = JSON.stringify([isYesNo, texts]);
    const question = questions.get(key) ?? { vectors: texts.map(lazyVector) };
    questions.set(key, question);
    async function run(): Promise<Logits[]> {
      const [instruction, ...others] = await allFinished(question.vectors.map((vector) => vector()));
      question.judge ??= head(texts[0]?.length ? instruction : undefined, others, isYesNo);
      return [question.judge(await state())];
    }
    const missing = question.judge ? [] : question.vectors;
    return [...missing.map((vector, at) => embedding(texts[at]?.length ?? 0, vector)), { tokens: texts.length, run }];
  }

  return {
    window: WINDOW,
    servedBy: {
      ...backend.servedBy,
      ...(embedder.engine.isUnpadded && { graph: 'unpadded' }),
    },
    embedder,
    batchTokens: embedder.rowTokens * passesPerBatch(backend, embedder.engine),
    plan(request, fit) {
      const fitted = fitRequest(request, fit, WINDOW.options);
      // The state is embedded once, so every question reads what the longest one leaves room for.
      const tokensRead = fitted.stateTokensRead.reduce((a, b) => Math.min(a, b), request.state.tokens);
      const state = lazyVector(request.state.ids.slice(0, tokensRead - 1));
      const work = [embedding(tokensRead - 1, state), ...request.questions.flatMap((each) => workFor(each, state))];
      return {
        steps: inSteps(work, embedder.rowTokens),
        stateTokensRead: request.questions.map(() => tokensRead),
        inputTokens: request.questions.reduce((sum, { prompt }) => sum + prompt.tokens, tokensRead),
      };
    },
    run: (steps) => allFinished(steps.map((step) => step.run())),
    close: () => embedder.close(),
  };
}

function embedding(textTokens: number, vector: LazyVector): Work {
  return { tokens: textTokens + 2, run: () => vector().then(() => []) };
}

/** Joins neighbours into steps of about one pass, between which other requests get their turn. */
function inSteps(work: readonly Work[], passTokens: number): Work[] {
  const steps: { tokens: number; parts: Work[] }[] = [];
  for (const part of work) {
    const last = steps.at(-1);
    if (!last || last.tokens + part.tokens > passTokens) steps.push({ tokens: part.tokens, parts: [part] });
    else {
      last.tokens += part.tokens;
      last.parts.push(part);
    }
  }
  return steps.map(({ tokens, parts }) => ({
    tokens,
    run: async () => (await allFinished(parts.map((part) => part.run()))).flat(),
  }));
}
