import type { AnsweredQuestion } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { softmax } from '../core/probabilities.js';
import type { EncodedQuestion, EncodedRequest } from '../core/request.js';
import { fewWarnings } from '../core/warnings.js';
import type { Embedder } from '../embedders/embedder.js';
import type { FitOptions, Logits } from '../families/family.js';
import type { Match } from '../teaching/lessons.js';
import type { StateWithWords } from '../tokenizer/serve-encoder.js';
import type { ModelQueue, ModelRun } from './model-queue.js';
import { otherModelWarning } from './other-model.js';

/** Hears each question's answer as soon as it is ready, in the request's order. It must not throw. */
export type OnAnswer = (question: AnsweredQuestion) => void;

export interface Asking extends FitOptions {
  readonly temperature: number;
  readonly signal?: AbortSignal | undefined;
}

export interface Answers extends Omit<ModelRun, 'logits' | 'embedding'> {
  readonly embedding?: Float32Array | undefined;
  readonly questions: readonly AnsweredQuestion[];
}

/** Answers each question from the model's logits, from a taught file's lesson, or from both. */
export class Answerer {
  constructor(
    readonly queue: ModelQueue,
    private readonly embedder: Embedder | undefined,
  ) {}

  /** Throws what `answer` would, without running the model. */
  checkFit(request: EncodedRequest, fit: FitOptions): void {
    const asked = forModel(request, this.matchesOf(request));
    if (asked.questions.length > 0) this.queue.model.runner.plan(asked, fit);
  }

  /** The refusal that the state's length would meet. Any other fault is thrown. */
  misfitOf(request: EncodedRequest, { maxTokens }: Pick<FitOptions, 'maxTokens'>): KevError | undefined {
    try {
      this.checkFit(request, { maxTokens, overflow: 'refuse' });
      return undefined;
    } catch (error) {
      if (error instanceof KevError && error.code === 'state_too_long') return error;
      throw error;
    }
  }

  async answer(request: EncodedRequest, asking: Asking, onAnswer?: OnAnswer): Promise<Answers> {
    const { signal, temperature } = asking;
    const { name, lessons } = this.queue.model;
    const state = request.state as StateWithWords;
    const matches = this.matchesOf(request);
    const [besideModel] = this.embedder && matches.some(Boolean) ? await this.embedder.embed([state.text], signal) : [];
    const ofName = otherModelWarning(request.model, name);
    const questions: AnsweredQuestion[] = [];
    const answerNext = (embedding = besideModel, logits?: Logits, isCut = false): void => {
      const [question, match] = [request.questions[questions.length] as EncodedQuestion, matches[questions.length]];
      const own = match?.answer({ words: state.words, embedding: embedding as Float32Array }, logits) ?? {
        logits: logits as Logits,
        probabilities: softmax(logits as Logits, temperature),
      };
      // A taught answer reads the words of any language, so the model's own warnings are only for the others.
      const ofModel = match?.isTaught ? [] : [state.warning, question.prompt.warning];
      const ofLessons = match ? match.warningFor(state) : lessons?.warningFor(question);
      const warnings = fewWarnings(
        [ofName, ...ofModel, ofLessons, ...(question.warnings ?? [])].filter((each) => each !== undefined),
      );
      const { id, type, keys, options } = question;
      const answered = { id, type, keys, options, isCut, warnings, ...own };
      questions.push(answered);
      onAnswer?.(answered);
    };
    const answerWithoutModel = (embedding: Float32Array | undefined): void => {
      while (matches[questions.length]?.usesModel === false) answerNext(embedding);
    };
    const run = await this.queue.ask(forModel(request, matches), asking, signal, (logits, tokensRead, embedding) => {
      answerWithoutModel(embedding);
      answerNext(embedding, logits, tokensRead < state.tokens);
    });
    answerWithoutModel(run.embedding);
    return { ...run, questions };
  }

  private matchesOf({ questions }: EncodedRequest): (Match | undefined)[] {
    return questions.map((question) => this.queue.model.lessons?.match(question));
  }
}

function forModel(request: EncodedRequest, matches: readonly (Match | undefined)[]): EncodedRequest {
  return { ...request, questions: request.questions.filter((_, at) => matches[at]?.usesModel !== false) };
}
