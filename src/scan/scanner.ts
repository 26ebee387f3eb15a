import type { Answerer, Planned, RunOptions } from '../answering/answerer.js';
import type { Request } from '../answering/request-encoder.js';
import type { AnsweredQuestion } from '../core/answers.js';
import type { BoilerplateKind } from '../core/boilerplate.js';
import { asksAbout } from '../core/boilerplate-cues.js';
import { KevError } from '../core/errors.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import { evidenceOf, joined, type Passage } from '../core/passages.js';
import { argmax, softmax, sum } from '../core/probabilities.js';
import type { EncodedQuestion } from '../core/request.js';
import { formatCount } from '../core/wording.js';
import type { Plan } from '../families/family.js';
import { pickedAnswers } from './pick.js';
import { needsWholeText, withoutGuidance } from './question.js';
import { noRoom, PassageReader, unlessTooLong } from './reader.js';
import { combined, type PassageAnswer } from './weigh.js';

/** The longest passage, in characters. A large model's still lets Kev 0.8B's questions share a pass. */
const PASSAGE = { starter: 300, large: 1200 };
/** Few for English, so that most passages fit at the first try. */
const CHARACTERS_A_TOKEN = 3;
const FEWEST_TOKENS = 12;
/** A question may be about these. Signatures, footers and templates are skipped. */
const READ_AS_OWN: readonly BoilerplateKind[] = ['log', 'field'];
const YES = 1;

/** What a scan cost. Its answers go to `onAnswer`. */
interface Scanned {
  readonly plan: Omit<Plan, 'steps'>;
  readonly modelMs: number;
}

/** The usual plan if the state fits the model, and otherwise a scan of all of it. Throws if neither can be done. */
export function planScan(
  answerer: Answerer,
  request: Request,
  maxTokens: number,
): Planned | ((options: RunOptions) => Promise<Scanned>) {
  const { state } = request;
  const planned = unlessTooLong(() => answerer.plan(request, { maxTokens, overflow: 'refuse' }));
  const refusal = planned instanceof KevError ? planned : undefined;
  // A taught question that needs no model may need a scan too, as one sentence is lost among a long text's words.
  if (!refusal && !state.isOver && state.tokens <= maxTokens) return planned as Planned;
  const unscanned = request.questions.filter((question) => answerer.matchOf(question)?.readsWholeText);
  const questions = request.questions.filter((question) => !unscanned.includes(question));
  const rest = answerer.plan({ ...request, questions: unscanned }, { maxTokens, overflow: 'truncate' });
  if (questions.length === 0) return rest;
  const room = (refusal?.details.max_state_tokens as number | undefined) ?? maxTokens;
  if (room < FEWEST_TOKENS) throw noRoom(refusal);
  checkLimits(state.characters, questions);

  return async ({ onAnswer, ...options }) => {
    const scanned = await scan(answerer, { ...request, questions }, { maxTokens, room }, options);
    const { answers, modelMs } = await answerer.run([rest], options);
    const byId = new Map([...scanned.questions, ...(answers[0]?.questions ?? [])].map((each) => [each.id, each]));
    for (const { id } of request.questions) onAnswer?.(byId.get(id) as AnsweredQuestion);
    const inputTokens = state.tokens + sum(request.questions.map(({ prompt }) => prompt.tokens));
    const passes = [...scanned.passes, ...(rest.plan.passes ?? [])];
    return {
      plan: { ...rest.plan, inputTokens, passes: passes.length > 0 ? passes : undefined },
      modelMs: scanned.modelMs + modelMs,
    };
  };
}

/** `room` is the tokens that the longest question leaves for a passage. */
async function scan(
  answerer: Answerer,
  request: Request,
  { maxTokens, room }: { maxTokens: number; room: number },
  { temperature, signal }: RunOptions,
) {
  const { encoder, runner } = answerer.model;
  const size = Math.min(runner.embedsStates ? PASSAGE.starter : PASSAGE.large, CHARACTERS_A_TOKEN * room);
  // Passages are weighed at the model's own temperature, so that another one changes no answer's winner.
  const ownTemperature = encoder.loaded.temperature;
  const reader = new PassageReader(answerer, request, maxTokens, { temperature: ownTemperature, signal });
  // A taught question's wording need not say what its labels mean, so it cannot pick sentences.
  const picking = request.questions.filter((each) => runner.embedsStates && !answerer.matchOf(each)?.isTaught);
  const others = request.questions.filter((question) => !picking.includes(question));

  async function answersFrom(sentences: readonly Passage[]): Promise<Map<EncodedQuestion, PassageAnswer>> {
    const answers = [
      ...(picking.length > 0 ? await pickedAnswers(reader, sentences, picking) : []),
      ...(others.length > 0 ? await everyPassageAnswers(reader, joined(sentences, size), others) : []),
    ];
    return new Map([...picking, ...others].map((question, at) => [question, answers[at] as PassageAnswer]));
  }

  const sentences = await encoder.call('split', { ...request.state.source, size }, signal);
  const quotes = sentences.filter(({ kind }) => kind === 'quote');
  const own = await answersFrom(sentences.filter(({ kind }) => !kind || READ_AS_OWN.includes(kind)));
  const quoted = quotes.length > 0 ? await answersFrom(quotes) : undefined;
  const skipped = [...new Set(sentences.flatMap(({ kind }) => kind ?? []))].filter(
    (kind) => kind !== 'quote' && !READ_AS_OWN.includes(kind),
  );

  const questions = request.questions.map((question): AnsweredQuestion => {
    const { logits, evidence, isDisputed } = settled(
      question,
      own.get(question) as PassageAnswer,
      quoted?.get(question),
    );
    const marked = reader.answers.get(question.id) as AnsweredQuestion;
    const isCalibrated = answerer.matchOf(question) !== undefined;
    const raw = isCalibrated ? logits : logits.map((logit) => logit * ownTemperature);
    const { instructions } = question;
    const isUnsettled =
      isDisputed ||
      needsWholeText(instructions) ||
      skipped.some((kind) => asksAbout(withoutGuidance(instructions), kind));
    return {
      ...marked,
      logits: raw,
      probabilities: softmax(raw, isCalibrated ? 1 : temperature),
      // A saved threshold's error limit was measured on whole states, and says nothing of a scan.
      needsReview: marked.needsReview || marked.hasThreshold || isUnsettled,
      ...(evidence && !request.state.isUnreadable && { evidence: evidenceOf(evidence) }),
    };
  });
  return { questions, passes: reader.passes, modelMs: reader.modelMs };
}

/**
 * The writer's own words decide, but a yes may come from a mail that they quote. Nothing says whether a question is
 * about the latest message or the whole thread, so where the two disagree a person should look.
 */
function settled(
  { type }: EncodedQuestion,
  own: PassageAnswer,
  quoted: PassageAnswer | undefined,
): { logits: readonly number[]; evidence?: Passage | undefined; isDisputed: boolean } {
  const isDisputed = quoted !== undefined && argmax(quoted.logits) !== argmax(own.logits);
  if (type !== 'noul') return { logits: own.logits, evidence: own.isDiffuse ? undefined : own.passage, isDisputed };
  if (argmax(own.logits) === YES) return { logits: own.logits, evidence: own.passage, isDisputed: false };
  return { logits: isDisputed ? quoted.logits : own.logits, isDisputed };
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
  const state = `the text has ${formatCount(characters)} characters`;
  if (characters > scannedCharacters) {
    const message = `${state}, over the ${formatCount(scannedCharacters)} that a scan reads; divide it`;
    throw limitExceeded('scannedCharacters', scannedCharacters, message);
  }
  const options = sum(questions.map(({ keys }) => keys.length));
  if (characters * options > scanWork) {
    const most = formatCount(Math.floor(scanWork / characters));
    const message = `${state}, so a scan takes ${most} options in all, and the questions have ${formatCount(options)}; ask fewer at once`;
    throw limitExceeded('scanWork', scanWork, message);
  }
}
