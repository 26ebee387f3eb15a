import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { decodeText } from '../../../core/decode-text.js';
import { asKevError, KevError, unreadable } from '../../../core/errors.js';
import { render } from '../../../core/render.js';
import { listed } from '../../../core/wording.js';
import { rowTooLarge, tidied } from '../../../formats/lines.js';
import { encode, type RawLine, rawLines } from '../../../formats/raw-lines.js';
import { Replay } from '../../../formats/replay.js';
import { inOrder } from '../../../runtime/in-order.js';
import type { GrepFlags } from './flags.js';
import { Inquiry, noticeOnce } from './inquiry.js';
import { type Asked, isYesOrNo, readOperands } from './questions.js';
import { DEFAULT_THRESHOLD, type Notify, type Result } from './result.js';
import { messagesIn, nameOf, openInput, sourceOf, stateOf } from './states.js';

const SPACE = 0x20;

/** With no `line`, it is the file's end, and `state` is any fault that ended it. A blank line has no state. */
interface Item {
  readonly name: string;
  readonly line?: RawLine;
  readonly state?: string | KevError | undefined;
}

interface Match {
  readonly name: string;
  readonly line: RawLine;
  /** Of yes, as an answer rounds it, and as exactly as it is known. */
  readonly probability: number;
  readonly exact: number;
  readonly needsReview: boolean;
}

export async function grep(operands: string[], flags: GrepFlags): Promise<number> {
  const notify = noticeOnce();
  const { asked: all, files } = await readOperands(operands, flags, notify);
  const asked = withLoneYesOrNo(all);
  const inquiry = new Inquiry(asked, flags, notify);
  const printer = new Printer(flags, flags.filename && (flags.withFilename || files.length > 1));
  const ranking = flags.top === undefined ? undefined : new Ranking(flags.top, flags.invertMatch);
  // A ranking takes every line, unless a threshold is given.
  const threshold = flags.threshold ?? (ranking ? undefined : DEFAULT_THRESHOLD);

  async function* items(): AsyncGenerator<Item> {
    let checking: Promise<void> | undefined;
    for (const path of files) {
      const name = nameOf(path);
      const opened = await openInput(path).catch((error) => unreadable(name, error));
      if (opened instanceof KevError) {
        yield { name, state: opened };
        continue;
      }
      // A pipe may be silent for hours, and a bad model or server must not wait for it.
      checking ??= inquiry.check();
      await checking;
      yield* itemsOf(path, opened, asked, flags, notify);
    }
  }
  const outcomes = inOrder(items(), async ({ name, line, state }, signal) => ({
    name,
    line,
    outcome: typeof state === 'string' ? await inquiry.answer(state, signal) : state,
  }));

  /** Standard output holds only the input's own bytes, so a mark goes to standard error. */
  function sayReview({ name, line, probability, needsReview }: Match, isPrinted: boolean): void {
    const word = probability >= (threshold ?? DEFAULT_THRESHOLD) ? 'yes' : 'no';
    if (needsReview) inquiry.sayReview(`${name}:${line.number}`, word, isPrinted);
  }
  function print(match: Match): Promise<boolean> {
    sayReview(match, true);
    return inquiry.write(printer.line(match));
  }

  let [isFound, count] = [false, 0];
  try {
    for await (const { name, line, outcome } of outcomes) {
      const isAnswer = outcome === undefined || inquiry.accept(outcome, line ? `${name}:${line.number}` : name);
      if (!line) {
        if (isAnswer && flags.count && !flags.quiet && !(await inquiry.write(printer.count(name, count)))) break;
        count = 0;
        continue;
      }
      if (!isAnswer || (ranking && !outcome)) continue;
      const match = { name, line, ...chanceOf(outcome as Result | undefined) };
      const isYes = outcome !== undefined && match.probability >= (threshold ?? 0);
      const isSelected = threshold === undefined || isYes !== Boolean(flags.invertMatch);
      if (!isSelected || flags.quiet || flags.count) sayReview(match, false);
      if (!isSelected) continue;
      isFound = true;
      count++;
      if (flags.quiet) break;
      if (ranking) ranking.add(match);
      else if (!flags.count && !(await print(match))) break;
    }
    for (const match of ranking?.best() ?? []) if (!(await print(match))) break;
  } finally {
    await inquiry.close();
  }
  return inquiry.status(isFound);
}

function withLoneYesOrNo(asked: Asked): Asked {
  const questions = new Map([...asked.questions].filter(([, question]) => isYesOrNo(question)));
  if (questions.size === 1) return { ...asked, questions };
  const found = questions.size === 0 ? 'none' : listed(questions.keys());
  const remedy = 'put the question in place of --questions, with --taught if it was taught';
  throw new KevError('invalid_option', `grep asks one yes/no question, and the set has ${found}; ${remedy}`);
}

async function* itemsOf(path: string, input: Readable, asked: Asked, flags: GrepFlags, notify: Notify) {
  const name = nameOf(path);
  function stateIn({ bytes, encoding, number }: RawLine, isMail: boolean): string | KevError | undefined {
    if (!bytes) return rowTooLarge();
    try {
      const { text, assumed } = decodeText(encoding ? bytes : bytes.map((byte) => byte || SPACE), encoding);
      if (assumed)
        notify(`lines that are not UTF-8 were read as ${assumed}; --encoding names another`, `${name}:${number}`);
      const read = tidied(stripVTControlCharacters(text));
      if (read === '') return undefined;
      return isMail ? JSON.stringify(read) : stateOf(read, asked, flags);
    } catch (error) {
      return asKevError(error);
    }
  }
  try {
    const source = await sourceOf(path, input, flags, notify);
    async function* decodedMail(): AsyncGenerator<Buffer> {
      for await (const message of messagesIn(source, asked, flags, notify)) {
        for (const field of message instanceof Map ? message.values() : [message])
          yield Buffer.from(`${render(field)}\n`);
      }
    }
    const isMail = source.kind === 'mailbox';
    const lines = rawLines(isMail ? { name, chunks: new Replay(decodedMail()), encoding: 'utf-8' } : source);
    for await (const line of lines) yield { name, line, state: stateIn(line, isMail) };
    yield { name };
  } catch (error) {
    yield { name, state: unreadable(name, error) };
  }
}

function chanceOf(result: Result | undefined): Pick<Match, 'probability' | 'exact' | 'needsReview'> {
  const [answer] = Object.values(result?.answers ?? {});
  const probability = answer?.type === 'noul' ? answer.noul : 0;
  return { probability, exact: result?.probabilities?.[1] ?? probability, needsReview: answer?.review === true };
}

/** Holds at most twice as many lines as it gives. Of equals, the earlier comes first. */
class Ranking {
  private matches: Match[] = [];

  constructor(
    private readonly size: number,
    private readonly isReversed = false,
  ) {}

  add(match: Match): void {
    if (this.matches.push(match) >= 2 * this.size) this.matches = this.best();
  }

  best(): Match[] {
    return this.matches.sort((a, b) => (this.isReversed ? a.exact - b.exact : b.exact - a.exact)).slice(0, this.size);
  }
}

class Printer {
  private hasStarted = false;

  constructor(
    private readonly flags: GrepFlags,
    private readonly showsNames: boolean,
  ) {}

  count(name: string, count: number): string {
    return `${this.showsNames ? `${name}:` : ''}${count}\n`;
  }

  /** UTF-16 stays UTF-16, prefixes and all, with one byte order mark at the start. */
  line({ name, line: { number, bytes, encoding }, probability }: Match): Buffer {
    const { lineNumber, probability: showsProbability } = this.flags;
    const fields = [this.showsNames && name, lineNumber && number, showsProbability && probability.toFixed(4)];
    const prefix = fields.map((field) => (field ? `${field}:` : '')).join('');
    const mark = encode(encoding?.startsWith('utf-16') ? '\ufeff' : '', encoding);
    const whole = bytes as Buffer;
    const rest = number === 1 && whole.indexOf(mark) === 0 ? whole.subarray(mark.length) : whole;
    const parts = [...(this.hasStarted ? [] : [mark]), encode(prefix, encoding), rest, encode('\n', encoding)];
    this.hasStarted = true;
    return Buffer.concat(parts);
  }
}
