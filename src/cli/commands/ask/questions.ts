import { statSync } from 'node:fs';
import { isAbsolute, sep } from 'node:path';
import { KevError } from '../../../core/errors.js';
import type { JsonValue } from '../../../core/json/value.js';
import { quote } from '../../../core/wording.js';
import { PATH_LIKE, questionsOf } from '../../questions.js';
import { readQuestionSet, type SetFile } from '../../read-input.js';
import type { AskFlags } from './flags.js';

export interface Asked extends Omit<SetFile, 'rendered'> {
  /** What to call the levels of a scale, without their descriptions. */
  readonly levels?: readonly string[];
}

type Notify = (message: string) => void;

/** Parts the operands into the question, where the flags call for one, and the files. */
export async function readOperands(
  operands: readonly string[],
  flags: AskFlags,
  notify: Notify,
): Promise<{ asked: Asked; files: string[] }> {
  const [first, ...rest] = operands;
  const hasList = Boolean(flags.choice ?? flags.scale ?? flags.tags);
  const mayBeLeftOut = hasList || flags.load.taught?.length === 1;
  const hasQuestion =
    flags.questions === undefined &&
    first !== undefined &&
    !(first === '-' || isFile(first) || (mayBeLeftOut && PATH_LIKE.test(first)));
  if (hasQuestion ? first.trim() === '' : !mayBeLeftOut && flags.questions === undefined) {
    const problem = first?.trim() ? `${quote(first)} is a file, not a question` : 'there is no question';
    throw invalid(`${problem}; put one first, as in "Is this spam?", or give --questions FILE`);
  }
  const named = hasQuestion ? rest : [...operands];
  const files = named.length > 0 ? (await Promise.all(named.map(expanded))).flat() : ['-'];
  const setPath = flags.questions ?? (hasQuestion || hasList ? undefined : flags.load.taught?.[0]);
  if ([...files, setPath].filter((path) => path === '-').length > 1) {
    throw invalid('standard input can be read only once; give a file in place of one -');
  }
  if (named.length === 0 && process.stdin.isTTY) {
    throw invalid('there is no text to read; pipe it in, name a file after the question, or give - to type it');
  }
  const asked =
    setPath === undefined
      ? questionsOf(hasQuestion ? first : undefined, flags)
      : await readQuestionSet(setPath, notify);
  return { asked, files };
}

export function isYesOrNo(question: JsonValue): boolean {
  return typeOf(question) === 'noul';
}

function typeOf(question: JsonValue | undefined): JsonValue | undefined {
  return question instanceof Map ? question.get('type') : undefined;
}

/** Windows' shells pass `*.eml` on as it is. A pattern that matches nothing stays, for its error. */
async function expanded(path: string): Promise<string[]> {
  if (!/[*?]/.test(path) || isFile(path)) return [path];
  const pattern = path.replaceAll(sep, '/').replace(/[()[\]{}!+@]/g, '\\$&');
  const found = await (await import('tinyglobby')).glob(pattern, {
    absolute: isAbsolute(path),
    expandDirectories: false,
    caseSensitiveMatch: sep === '/',
  });
  return found.length > 0 ? found.sort() : [path];
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function invalid(message: string): KevError {
  return new KevError('invalid_option', message);
}
