import type { AnsweredQuestion } from '../core/answers.js';
import { LIMITS, limitExceeded } from '../core/limits.js';
import { evidenceOf, joined, type Passage } from '../core/passages.js';
import { softmax, sum } from '../core/probabilities.js';
import type { EncodedQuestion, EncodedRequest } from '../core/request.js';
import { grouped } from '../core/wording.js';
import type { Answerer, Answers, Asking } from '../runtime/answerer.js';
import type { RequestText } from '../tokenizer/serve-encoder.js';
import { pickedVerdicts } from './pick.js';
import { noRoom, PassageReader } from './reader.js';
import { Turns } from './turns.js';
import { combined, type Verdict } from './weigh.js';

/** The longest passage, in characters. A large model's still lets Kev 0.8B's questions share a pass. */
const PASSAGE = { starter: 300, large: 1200 };
/** Few for English, so that most passages fit at the first try. */
const CHARACTERS_A_TOKEN = 3;
const FEWEST_TOKENS = 12;

/** Where a scan finds the whole state, of which the encoded one keeps only the start. */
interface ScannableState {
  readonly source: RequestText;
  /** As rendered. */
  readonly characters: number;
}

export interface Scan {
  /** The tokens that the longest question leaves for a passage. */
  readonly room: number;
}

/** Answers from all of a state that does not fit the model. */
export class Scanner {
  private readonly turns = new Turns();

  constructor(private readonly answerer: Answerer) {}

  /** Undefined if the state fits. Throws if it can be neither answered nor scanned. */
  plan(request: EncodedRequest, asking: Pick<Asking, 'maxTokens'>): Scan | undefined {
    const misfit = this.answerer.misfitOf(request, asking);
    // A taught question that needs no model is scanned too, since one sentence is lost among all of a long text's words.
    if (!misfit && !request.state.isOver && request.state.tokens <= asking.maxTokens) return undefined;
    const room = (misfit?.details.max_state_tokens as number | undefined) ?? asking.maxTokens;
    if (room < FEWEST_TOKENS) throw noRoom(misfit);
    checkLimits((request.state as unknown as ScannableState).characters, request.questions);
    return { room };
  }

  async answer(request: EncodedRequest, { room }: Scan, asking: Asking): Promise<Answers> {
    const { encoder, runner, lessons } = this.answerer.queue.model;
    const size = Math.min(runner.embedsStates ? PASSAGE.starter : PASSAGE.large, CHARACTERS_A_TOKEN * room);
    const { source } = request.state as unknown as ScannableState;
    const inTurn = this.turns.forNewScan();
    const sentences = await encoder.call('split', { ...source, size }, asking.signal);
    // Passages are weighed at the model's own temperature, so that another one changes no answer's winner.
    const ownTemperature = encoder.loaded.temperature;
    const reader = new PassageReader(this.answerer, request, { ...asking, temperature: ownTemperature }, inTurn);
    // A taught question's wording need not say what its labels mean, so it cannot pick sentences.
    const picking = request.questions.filter((question) => runner.embedsStates && !lessons?.match(question)?.isTaught);
    const others = request.questions.filter((question) => !picking.includes(question));
    const ordered = [...picking, ...others];
    const verdicts = [
      ...(picking.length > 0 ? await pickedVerdicts(reader, sentences, picking) : []),
      ...(others.length > 0 ? await allVerdicts(reader, joined(sentences, size), others) : []),
    ];

    const questions = request.questions.map((question): AnsweredQuestion => {
      const { passage, logits } = verdicts[ordered.indexOf(question)] as Verdict;
      const marked = reader.answers.get(question.id) as AnsweredQuestion;
      const isCalibrated = lessons?.match(question) !== undefined;
      const raw = isCalibrated ? logits : logits.map((logit) => logit * ownTemperature);
      return {
        ...marked,
        logits: raw,
        probabilities: softmax(raw, isCalibrated ? 1 : asking.temperature),
        // A saved threshold's error limit was measured on whole states, and says nothing of a scan.
        needsReview: marked.needsReview === undefined ? undefined : true,
        evidence: evidenceOf(passage),
      };
    });
    return {
      questions,
      stateTokensRead: [],
      inputTokens: request.state.tokens + sum(request.questions.map(({ prompt }) => prompt.tokens)),
      passes: reader.passes.length > 0 ? reader.passes : undefined,
      modelMs: reader.modelMs,
    };
  }
}

async function allVerdicts(
  reader: PassageReader,
  passages: readonly Passage[],
  questions: readonly EncodedQuestion[],
): Promise<Verdict[]> {
  const byQuestion = questions.map((): Verdict[] => []);
  for await (const { verdicts } of reader.read(passages, questions)) {
    for (const [at, verdict] of verdicts.entries()) byQuestion[at]?.push(verdict);
  }
  return questions.map((question, at) => combined(question, byQuestion[at] as Verdict[]));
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
