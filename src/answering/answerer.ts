import type { AnsweredQuestion } from '../core/answers.js';
import { softmax } from '../core/probabilities.js';
import type { EncodedQuestion, EncodedRequest } from '../core/request.js';
import type { ModelOutput, StateText, TaughtAnswers, TaughtMatch } from '../core/taught.js';
import { fewWarnings } from '../core/warnings.js';
import { matchAsYesNo } from '../core/yes-no.js';
import type { FitOptions, Logits, Plan, Step } from '../families/family.js';
import type { LoadedModel } from '../loading/load-model.js';
import type { EncodedState } from '../tokenizer/serve-encoder.js';
import { otherModelWarning } from './other-model.js';
import type { Scheduler, Ticket } from './scheduler.js';

/** Hears each question's answer as soon as it is ready, in the request's order. It must not throw. */
export type OnAnswer = (question: AnsweredQuestion) => void;

/** A request that fits the model, ready to run once. */
export interface Planned {
  readonly request: EncodedRequest<EncodedState>;
  /** For each question, the taught file that answers it, if one does. */
  readonly matches: readonly (TaughtMatch | undefined)[];
  /** For the questions that need the model. */
  readonly plan: Plan;
  readonly needsEmbedding: boolean;
}

export interface RunOptions {
  readonly temperature: number;
  readonly signal?: AbortSignal | undefined;
  readonly ticket?: Ticket;
  /** Keeps the model's own logits for a text that it cannot read, as a taught question is given them. */
  readonly keepsLogits?: boolean;
  readonly onAnswer?: OnAnswer | undefined;
}

export interface Answers {
  readonly questions: readonly AnsweredQuestion[];
  /** all-MiniLM-L6-v2's, if it was asked for. */
  readonly embedding?: Float32Array | undefined;
}

/** The gap between the logits of an answer to an unreadable text: at most 60% for a yes or a no. */
const UNREADABLE_SPREAD = 0.4;

/** Answers states that fit the model: from its logits, from a taught file, or from both. */
export class Answerer {
  constructor(
    readonly model: LoadedModel,
    readonly scheduler: Scheduler<Step, Logits[]>,
    readonly taught: TaughtAnswers | undefined,
    /** For a model that gives no embedding itself. */
    private readonly embed: (text: string, signal?: AbortSignal) => Promise<Float32Array>,
  ) {}

  matchOf(question: EncodedQuestion): TaughtMatch | undefined {
    const { asChoice } = question;
    const ofChoice = asChoice && this.taught?.match(asChoice);
    return ofChoice ? matchAsYesNo(ofChoice, asChoice) : this.taught?.match(question);
  }

  /** Runs nothing. Throws if the request does not fit. */
  plan(request: Planned['request'], fit: FitOptions, { embeds = false, isUntaught = false } = {}): Planned {
    const { runner } = this.model;
    const matches = request.questions.map((question) => (isUntaught ? undefined : this.matchOf(question)));
    const questions = request.questions.filter((_, at) => matches[at]?.usesModel !== false);
    const needsEmbedding = embeds || matches.some((match) => match?.usesMinilm);
    const formerBuild = new Set(request.questions.filter((_, at) => matches[at]?.isOnFormerBuild).map(({ id }) => id));
    const plan =
      questions.length > 0 || (needsEmbedding && runner.embedsStates)
        ? runner.plan({ ...request, questions }, { ...fit, embeds: needsEmbedding, formerBuild })
        : { steps: [], stateTokensRead: [], inputTokens: request.state.tokens };
    return { request, matches, plan, needsEmbedding };
  }

  /** Runs one admitted caller's requests side by side, so that they share passes. */
  async run(all: readonly Planned[], options: RunOptions): Promise<{ answers: Answers[]; modelMs: number }> {
    const runs = await Promise.all(all.map((planned) => this.begin(planned, options)));
    const tasks = runs.filter(({ steps }) => steps.length > 0);
    const modelMs = await this.scheduler.run(tasks, options.signal, options.ticket);
    return { answers: await Promise.all(runs.map(({ finish }) => finish())), modelMs };
  }

  private async begin({ request, matches, plan, needsEmbedding }: Planned, options: RunOptions) {
    const { state } = request;
    const { graphTemperature } = this.model.encoder.loaded;
    const embedded =
      needsEmbedding && !plan.embedding ? await this.embed((state.whole as StateText).text, options.signal) : undefined;
    const embedding = (): Float32Array | undefined => (needsEmbedding ? (embedded ?? plan.embedding?.()) : undefined);
    const questions: AnsweredQuestion[] = [];
    let [started, read] = [0, 0];
    // A taught answer may take time, so each answer waits for the one before it.
    let answering = Promise.resolve();

    const answerNext = (logits?: Logits): void => {
      const [question, match] = [request.questions[started] as EncodedQuestion, matches[started++]];
      const isCut = !!logits && (plan.stateTokensRead[read++] as number) < state.tokens;
      const output = { logits, embedding: embedding(), isCut, hasChanged: !!plan.hasChanged?.(question.id) };
      answering = answering.then(async () => {
        const answer = await this.answerOne(request, question, match, output, options);
        questions.push(answer);
        options.onAnswer?.(answer);
      });
      answering.catch(() => undefined);
    };
    const answerWithoutModel = (): void => {
      while (matches[started]?.usesModel === false) answerNext();
    };
    return {
      steps: plan.steps,
      onResult(finished: readonly Logits[]): void {
        for (const logits of finished) {
          answerWithoutModel();
          // Temperature is absolute, so the one that the graph has divided by is undone.
          answerNext(logits.map((logit) => logit * graphTemperature));
        }
      },
      async finish(): Promise<Answers> {
        answerWithoutModel();
        await answering;
        return { questions, embedding: embedding() };
      },
    };
  }

  private async answerOne(
    { state, model }: Planned['request'],
    question: EncodedQuestion,
    match: TaughtMatch | undefined,
    { isCut, ...output }: Omit<ModelOutput, 'isUnreadable'> & { isCut: boolean },
    { temperature, signal, keepsLogits }: RunOptions,
  ): Promise<AnsweredQuestion> {
    const { id, type, keys, options, prompt } = question;
    const taught = await match?.answer(
      state.whole as StateText,
      { ...output, isUnreadable: !!state.isUnreadable },
      signal,
    );
    // A taught answer learned from texts like this one, whatever the model makes of them.
    const isTaught = match?.isTaught ?? false;
    const isUnreadable = !isTaught && !!(state.isUnreadable || prompt.isUnreadable);
    const given = taught?.logits ?? (output.logits as Logits);
    const logits = isUnreadable ? flattened(given) : given;
    const warnings = [
      otherModelWarning(model, this.model.name),
      ...(isTaught ? [] : [state.warning, prompt.warning]),
      taught ? taught.warning : this.taught?.warningFor(question),
      ...(question.warnings ?? []),
    ];
    return {
      ...{ id, type, keys, options, isTaught, isCut },
      logits: keepsLogits ? given : logits,
      probabilities: softmax(logits, taught ? 1 : temperature),
      hasThreshold: match?.hasThreshold ?? false,
      needsReview: isCut || isUnreadable || (!isTaught && !!question.isIncomplete) || !!taught?.needsReview,
      warnings: fewWarnings(warnings.filter((each) => each !== undefined)),
    };
  }
}

/** The options keep their order, and none looks sure. */
function flattened(logits: Logits): Logits {
  const scale = Math.min(1, UNREADABLE_SPREAD / (Math.max(...logits) - Math.min(...logits)));
  return logits.map((logit) => logit * scale);
}
