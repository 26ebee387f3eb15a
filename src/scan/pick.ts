import { type Passage, stateOf, widened } from '../core/passages.js';
import type { EncodedQuestion } from '../core/request.js';
import { withoutGuidance } from './question.js';
import type { PassageReader } from './reader.js';
import { combined, highest, logOddsOf, type PassageAnswer, weighed } from './weigh.js';

// For a model that embeds: it skims every sentence, then reads closely the few that bear most on each question.
// bench/scan.mjs measures the result. The constants were chosen on other questions and texts than it uses.

const READ_CLOSELY = 4;
/** What makes a sentence relevant: its cosines to the question and to the nearest option, and its skimmed log odds. */
const RELEVANCE = { yesNo: { question: 10, logOdds: 0.5 }, options: { question: 5, option: 15 } };
/** The relevance that the best of this many unrelated sentences may reach by luck. */
const relevanceByLuck = (sentences: number): number => 3.5 + Math.log(sentences);
/** What a yes loses, in log odds, for each unit of relevance that it is under that, or under the most relevant. */
const DOUBT = 0.5;
/** Few yeses are surer than this, so a sentence with more doubt is not worth reading. */
const HOPELESS_DOUBT = 2.5;

interface Skimmed extends PassageAnswer {
  readonly relevance: number;
}

type ReadClosely = (passages: readonly Passage[]) => Promise<PassageAnswer[]>;

export async function pickedAnswers(
  reader: PassageReader,
  sentences: readonly Passage[],
  questions: readonly EncodedQuestion[],
): Promise<PassageAnswer[]> {
  const asked: { question: EncodedQuestion; topics: Float32Array[][]; skimmed: Skimmed[] }[] = [];
  for (const question of questions)
    asked.push({ question, topics: await reader.embed(topicsOf(question)), skimmed: [] });
  for await (const { embedding, answers } of reader.read(distinct(sentences), questions, 'skim')) {
    for (const [at, { question, topics, skimmed }] of asked.entries()) {
      const answer = answers[at] as PassageAnswer;
      const cosines = topics.map((pieces) => Math.max(...pieces.map((piece) => dot(piece, embedding as Float32Array))));
      skimmed.push({ ...answer, relevance: relevanceOf(question, answer, cosines) });
    }
  }
  const answers: PassageAnswer[] = [];
  for (const { question, skimmed } of asked) {
    const judge = question.type === 'noul' ? judgeYesNo : judgeOptions;
    answers.push(await judge(skimmed, (passages) => readClosely(reader, passages, question), sentences));
  }
  return answers;
}

/** A thread quotes itself. Copies would cost time, and crowd out other sentences. */
function distinct(sentences: readonly Passage[]): Passage[] {
  const firsts = new Map<string, Passage>();
  for (const sentence of sentences) {
    const words = stateOf(sentence).replace(/(^|\s)[>\s]*/g, ' ');
    if (!firsts.has(words)) firsts.set(words, sentence);
  }
  return [...firsts.values()];
}

/** What sentences are compared with: the question itself, then any options. */
function topicsOf({ type, instructions, options }: EncodedQuestion): string[] {
  const asked = withoutGuidance(instructions);
  return type === 'noul' ? [`${asked} ${options[1]?.replace(/^yes(: )?/, '')}`] : [asked, ...options];
}

function relevanceOf(
  { type }: EncodedQuestion,
  answer: PassageAnswer,
  [toQuestion = 0, ...toOptions]: number[],
): number {
  const { yesNo, options } = RELEVANCE;
  return type === 'noul'
    ? yesNo.question * toQuestion + yesNo.logOdds * logOddsOf(answer)
    : options.question * toQuestion + options.option * Math.max(...toOptions);
}

/** One answer for each passage. They are read together, so that they share passes. */
async function readClosely(reader: PassageReader, passages: readonly Passage[], question: EncodedQuestion) {
  const pieces = new Map(passages.map((passage) => [passage, [] as PassageAnswer[]]));
  for await (const { whole, answers } of reader.read([...pieces.keys()], [question])) {
    pieces.get(whole)?.push(...answers);
  }
  return passages.map((passage) => combined(question, pieces.get(passage) as PassageAnswer[]));
}

function mostRelevant(skimmed: readonly Skimmed[]): Skimmed[] {
  return skimmed.toSorted((a, b) => b.relevance - a.relevance).slice(0, READ_CLOSELY);
}

/** Alone, a sentence is easily mistaken for an answer. Among its neighbours, it is easily missed. So both count. */
async function judgeYesNo(
  skimmed: readonly Skimmed[],
  read: ReadClosely,
  all: readonly Passage[],
): Promise<PassageAnswer> {
  const picked = mostRelevant(skimmed);
  const [byLuck, most] = [relevanceByLuck(skimmed.length), (picked[0] as Skimmed).relevance];
  const doubtOf = ({ relevance }: Skimmed): number => DOUBT * (Math.max(0, byLuck - relevance) + most - relevance);
  const hopeful = picked.filter((sentence, at) => at === 0 || doubtOf(sentence) < HOPELESS_DOUBT);
  const readings = await read(hopeful.flatMap(({ passage }) => [passage, widened(passage, all)]));
  const answers = hopeful.map((sentence, at): PassageAnswer => {
    const [alone, among] = readings.slice(2 * at) as [PassageAnswer, PassageAnswer];
    const logOdds = (logOddsOf(alone) + logOddsOf(among)) / 2 - doubtOf(sentence);
    return { passage: (logOdds > 0 && logOddsOf(alone) < 0 ? among : alone).passage, logits: [0, logOdds] };
  });
  return highest(answers, logOddsOf);
}

async function judgeOptions(skimmed: readonly Skimmed[], read: ReadClosely): Promise<PassageAnswer> {
  const picked = mostRelevant(skimmed);
  const reread = await read(picked.map(({ passage }) => passage));
  return weighed(
    skimmed.map((sentence) => reread[picked.indexOf(sentence)] ?? sentence),
    skimmed.map(({ relevance }) => relevance),
  );
}

function dot(a: Float32Array, b: Float32Array): number {
  return a.reduce((total, value, at) => total + value * (b[at] as number), 0);
}
