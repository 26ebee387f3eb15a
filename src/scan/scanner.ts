import type { AnsweredQuestion } from '../core/answers.js';
import { KevError } from '../core/errors.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import { evidenceOf, joined, type Passage } from '../core/passages.js';
import { softmax, sum } from '../core/probabilities.js';
import type { EncodedQuestion } from '../core/request.js';
import { grouped } from '../core/wording.js';
import type { Plan } from '../families/family.js';
import type { Answerer, Planned, RunOptions } from '../runtime/answerer.js';
import type { Request } from '../runtime/request-encoder.js';
import { pickedAnswers } from './pick.js';
import { noRoom, PassageReader, unlessTooLong } from './reader.js';
import { combined, type PassageAnswer } from './weigh.js';

/** The longest passage, in characters. A large model's still lets Kev 0.8B's questions share a pass. */
const PASSAGE = { starter: 300, large: 1200 };
/** Few for English, so that most passages fit at the first try. */
const CHARACTERS_A_TOKEN = 3;
const FEWEST_TOKENS = 12;

interface Scanned {
  readonly questions: readonly AnsweredQuestion[];
  readonly plan: Omit<Plan, 'steps'>;
  readonly modelMs: number;
}

/** The usual plan if the state fits the model, and otherwise a scan of all of it. Throws if neither can be done. */
export function planScan(
  answerer: Answerer,
  request: Request,
  maxTokens: number,
): Planned | ((options: RunOptions) => Promise<Scanned>) {
  const { state, questions } = request;
  const planned = unlessTooLong(() => answerer.plan(request, { maxTokens, overflow: 'refuse' }));
  const refusal = planned instanceof KevError ? planned : undefined;
  // A taught question that needs no model is scanned too, since one sentence is lost among all of a long text's words.
  if (!refusal && !state.isOver && state.tokens <= maxTokens) return planned as Planned;
  const room = (refusal?.details.max_state_tokens as number | undefined) ?? maxTokens;
  if (room < FEWEST_TOKENS) throw noRoom(refusal);
  checkLimits(state.characters, questions);
  return (options) => scan(answerer, request, { maxTokens, room }, options);
}

/** `room` is the tokens that the longest question leaves for a passage. */
async function scan(
  answerer: Answerer,
  request: Request,
  { maxTokens, room }: { maxTokens: number; room: number },
  { temperature, signal, onAnswer }: RunOptions,
): Promise<Scanned> {
  const { encoder, runner } = answerer.model;
  const size = Math.min(runner.embedsStates ? PASSAGE.starter : PASSAGE.large, CHARACTERS_A_TOKEN * room);
  // Passages are weighed at the model's own temperature, so that another one changes no answer's winner.
  const ownTemperature = encoder.loaded.temperature;
  const reader = new PassageReader(answerer, request, maxTokens, { temperature: ownTemperature, signal });
  const sentences = await encoder.call('split', { ...request.state.source, size }, signal);
  // A taught question's wording need not say what its labels mean, so it cannot pick sentences.
  const picking = request.questions.filter((each) => runner.embedsStates && !answerer.taught?.match(each)?.isTaught);
  const others = request.questions.filter((question) => !picking.includes(question));
  const ordered = [...picking, ...others];
  const answers = [
    ...(picking.length > 0 ? await pickedAnswers(reader, sentences, picking) : []),
    ...(others.length > 0 ? await everyPassageAnswers(reader, joined(sentences, size), others) : []),
  ];

  const questions = request.questions.map((question): AnsweredQuestion => {
    const { passage, logits } = answers[ordered.indexOf(question)] as PassageAnswer;
    const marked = reader.answers.get(question.id) as AnsweredQuestion;
    const match = answerer.taught?.match(question);
    const raw = match ? logits : logits.map((logit) => logit * ownTemperature);
    return {
      ...marked,
      logits: raw,
      probabilities: softmax(raw, match ? 1 : temperature),
      // A saved threshold's error limit was measured on whole states, and says nothing of a scan.
      needsReview: marked.needsReview || marked.hasThreshold,
      evidence: evidenceOf(passage),
    };
  });
  for (const question of questions) onAnswer?.(question);
  const inputTokens = request.state.tokens + sum(request.questions.map(({ prompt }) => prompt.tokens));
  const passes = reader.passes.length > 0 ? reader.passes : undefined;
  return { questions, plan: { stateTokensRead: [], inputTokens, passes }, modelMs: reader.modelMs };
}

async function everyPassageAnswers(
  reader: PassageReader,
  passages: readonly Passage[],
  questions: readonly EncodedQuestion[],
): Promise<PassageAnswer[]> {
  const byQuestion = questions.map((): PassageAnswer[] => []);
  for await (const { answers } of reader.read(passages, questions)) {
    for (const [at, answer] of answers.entries()) byQuestion[at]?.push(answer);
  }
  return questions.map((question, at) => combined(question, byQuestion[at] as PassageAnswer[]));
}

function checkLimits(characters: number, questions: readonly EncodedQuestion[]): void {
  const { scannedCharacters, scanWork } = LIMITS;
  const state = `the state has ${grouped(characters)} characters`;
  if (characters > scannedCharacters) {
    const message = `${state}, over the ${grouped(scannedCharacters)} that a scan reads; divide it`;
    throw limitExceeded('scannedCharacters', scannedCharacters, message);
  }
  const options = sum(questions.map(({ keys }) => keys.length));
  if (characters * options > scanWork) {
    const most = grouped(Math.floor(scanWork / characters));
    const message = `${state}, so a scan takes ${most} options in all, and the questions have ${grouped(options)}; ask fewer at once`;
    throw limitExceeded('scanWork', scanWork, message);
  }
}
