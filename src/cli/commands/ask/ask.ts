import { KevError, unreadable } from '../../../core/errors.js';
import { parseJson } from '../../../core/json/parse.js';
import { JsonNumber, type JsonObject } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import { LIMITS, requestTooLarge } from '../../../core/limits.js';
import { printable, quote } from '../../../core/wording.js';
import type { Source } from '../../../formats/source.js';
import { inOrder } from '../../../runtime/in-order.js';
import type { AskFlags } from './flags.js';
import { Inquiry, noticeOnce } from './inquiry.js';
import { type Asked, isYesOrNo, readOperands } from './questions.js';
import { type Answer, DEFAULT_THRESHOLD, type Notify, type Result } from './result.js';
import { messagesIn, nameOf, openInput, sourceOf, stateOf } from './states.js';

/** An answer in a word, with that word's probability. */
interface ShownAnswer extends Pick<Answer, 'review' | 'evidence'> {
  readonly id: string;
  readonly word: string;
  readonly probability: number;
  readonly isNo: boolean;
}

export async function ask(operands: string[], flags: AskFlags): Promise<number> {
  const notify = noticeOnce();
  const { asked, files } = await readOperands(operands, flags, notify);
  if (flags.threshold !== undefined && ![...asked.questions.values()].some(isYesOrNo)) {
    throw new KevError('invalid_option', '--threshold is for yes/no questions and tags; leave it out');
  }
  const inquiry = new Inquiry(asked, flags, notify, files.length === 1);

  async function* states() {
    for (const path of files) {
      yield {
        path,
        state: await readState(path, asked, flags, notify).catch((error) => unreadable(nameOf(path), error)),
      };
    }
  }
  const outcomes = inOrder(states(), async ({ path, state }, signal) => ({
    path,
    outcome: state instanceof KevError ? state : await inquiry.answer(state, signal),
  }));

  let isYes = false;
  try {
    for await (const { path, outcome } of outcomes) {
      if (!inquiry.accept(outcome, nameOf(path))) continue;
      const all = verdictsOf(outcome, asked, flags);
      const verdicts = asked.tags ? tagsIn(all) : all;
      for (const verdict of all.filter(({ review }) => review)) {
        const isPrinted = !flags.quiet && (flags.json || !(asked.tags && verdict.isNo));
        if (!isPrinted)
          inquiry.sayReview(
            nameOf(path),
            verdict.word + (asked.tags || all.length > 1 ? ` to ${quote(verdict.id)}` : ''),
          );
      }
      isYes ||= verdicts.some(({ isNo }) => !isNo);
      if (flags.quiet) {
        if (isYes) break;
        continue;
      }
      const output = flags.json
        ? jsonLine(outcome, verdicts, asked, path)
        : verdicts.map((each) => lineOf(each, asked, files.length > 1 ? path : undefined)).join('');
      if (!(await inquiry.write(output))) break;
    }
  } finally {
    await inquiry.close();
  }
  return inquiry.status(isYes);
}

async function readState(path: string, asked: Asked, flags: AskFlags, notify: Notify): Promise<string> {
  const source = await sourceOf(path, await openInput(path), flags, notify);
  return stateIn(source, asked, flags, notify).finally(source.close);
}

async function stateIn(source: Source, asked: Asked, flags: AskFlags, notify: Notify): Promise<string> {
  let text = '';
  if (source.kind === 'mailbox') {
    for await (const message of messagesIn(source, asked, flags, notify)) {
      if (text)
        throw new KevError('invalid_request', 'it holds several messages; use batch to answer each, or add --text');
      text = writeJson(message);
    }
    if (text) return text;
  }
  for await (const piece of source.text) {
    text += piece;
    if (text.length > LIMITS.requestBytes) throw requestTooLarge();
  }
  if (text.includes('\0')) throw new KevError('invalid_encoding', 'it holds NUL bytes, so it is not text; give a text');
  if (text.trim() === '') throw new KevError('invalid_request', 'it is empty; give a text to ask about');
  return stateOf(text.replace(/\r\n?/g, '\n').trimEnd(), asked, flags, source.extension === '.json');
}

function verdictsOf({ answers }: Result, asked: Asked, flags: AskFlags): ShownAnswer[] {
  return Array.from(asked.questions.keys(), (id): ShownAnswer => {
    const answer = answers[id] as Answer;
    return { ...answer, id, ...topOf(answer, asked, flags.threshold ?? DEFAULT_THRESHOLD) };
  });
}

/** Those that apply, the likeliest first. */
function tagsIn(verdicts: readonly ShownAnswer[]): ShownAnswer[] {
  const tags = verdicts.filter(({ isNo }) => !isNo).map((verdict) => ({ ...verdict, word: verdict.id }));
  return tags.sort((a, b) => b.probability - a.probability);
}

function topOf(
  answer: Answer,
  { levels }: Asked,
  threshold: number,
): Pick<ShownAnswer, 'word' | 'probability' | 'isNo'> {
  if (answer.type === 'noul') {
    const isNo = answer.noul < threshold;
    return { word: isNo ? 'no' : 'yes', probability: isNo ? 1 - answer.noul : answer.noul, isNo };
  }
  const probabilities = Object.values(answer.probabilities);
  const probability = Math.max(...probabilities);
  if (answer.type === 'choice') return { word: answer.choice, probability, isNo: false };
  const level = probabilities.indexOf(probability);
  return { word: String(levels?.[level] ?? answer.legend[level]), probability, isNo: false };
}

function lineOf(verdict: ShownAnswer, asked: Asked, path: string | undefined): string {
  const { id, word, probability, review, evidence, isNo } = verdict;
  const cells = [`${printable(word)} ${probability.toFixed(2)}${review ? ' review' : ''}`];
  if (asked.questions.size > 1 && !asked.tags) cells.push(printable(id));
  if (path !== undefined) cells.push(nameOf(path));
  // No passage says no, so showing the nearest would mislead.
  const passage = evidence && !isNo ? `  > ${printable(evidence.text.replace(/\s+/g, ' ').trim())}\n` : '';
  return `${cells.join('\t')}\n${passage}`;
}

function jsonLine({ json, answers }: Result, verdicts: readonly ShownAnswer[], asked: Asked, path: string): string {
  const line: JsonObject = new Map();
  const words = verdicts.map(({ word }) => word);
  const [first] = verdicts;
  if (asked.tags) line.set('tags', words);
  else if (first && Object.keys(answers).length === 1) {
    line.set('answer', first.word).set('probability', new JsonNumber(String(Number(first.probability.toFixed(4)))));
  }
  if (path !== '-') line.set('file', path);
  return `${writeJson(new Map([...line, ...(parseJson(json) as JsonObject)]))}\n`;
}
