import { KevError } from './errors.js';
import { JsonNumber, type JsonValue } from './json/value.js';
import { writeJson } from './json/write.js';
import { folded, placesOf } from './names.js';
import type { RenderedQuestion } from './request.js';
import { listed, quote } from './wording.js';

/** A question is taught only from this many different labelled texts, or more. */
export const FEWEST_ROWS = 8;

/** Teaching leaves such an option to the model: one with under four labels, and under a quarter of the mean. */
export const isScarce = (count: number, mean: number): boolean => count < Math.min(4, mean / 4);

/** With the words that Excel writes for a boolean in German, French, Spanish, Italian, Portuguese and Dutch. */
const NO = ['false', 'no', 'n', 'f', '0', 'falsch', 'faux', 'falso', 'onwaar'];
const YES = ['true', 'yes', 'y', 't', '1', 'wahr', 'vrai', 'verdadero', 'vero', 'verdadeiro', 'waar'];
/** How spreadsheets, R, pandas and databases write "no value". An option of the same name wins. */
const MISSING = ['', '-', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '\\n'];

/** The index of the option that a label names, or undefined where the row has no label. */
export function readLabel(label: JsonValue | undefined, question: RenderedQuestion): number | undefined {
  if (label === undefined || label === null) return undefined;
  const text = typeof label === 'string' ? label : writeJson(label);
  const [place, another] = placesOfLabel(text, label instanceof JsonNumber, question);
  const invalid = (problem: string): KevError =>
    new KevError('invalid_label', `the label ${quote(text)} of ${quote(question.id)} ${problem}`, {
      details: { index: wholeNumber(text) },
    });
  if (another !== undefined) {
    throw invalid(
      question.type === 'score'
        ? `could be level ${place} or ${another}, counting from 0, as it is also a level's name; name the levels in words, or give the index as a number in JSON Lines`
        : `could be ${listed([place, another].map((at) => question.keys[at as number] as string))}; spell it exactly`,
    );
  }
  if (place !== undefined || MISSING.includes(folded(text))) return place;
  throw invalid(`is not one of its options; use ${choicesOf(question)}`);
}

function placesOfLabel(text: string, isNumber: boolean, { type, keys, options }: RenderedQuestion): number[] {
  const number = wholeNumber(text);
  const word = number === undefined ? folded(text) : String(number);
  if (type === 'noul') return [NO, YES].flatMap((words, place) => (words.includes(word) ? [place] : []));
  if (type === 'score') {
    const byIndex = number !== undefined && number >= 0 && number < keys.length ? [number] : [];
    return isNumber ? byIndex : [...new Set([...byIndex, ...placesOf(text, options)])];
  }
  const named = placesOf(text, keys);
  if (named.length > 0 || number === undefined) return named;
  // Spreadsheets turn "007" into 7, and pandas turns 7 into 7.0.
  return keys.flatMap((key, place) => (wholeNumber(key) === number ? [place] : []));
}

function wholeNumber(text: string): number | undefined {
  // "1.000" is left alone: it may be a thousand.
  const spelling = /^[-+]?\d+([.,]0{1,2}|([.,]\d+)?e[-+]?\d+)?$/i.exec(text.normalize('NFKC').trim())?.[0];
  const number = Number(spelling?.replace(',', '.'));
  return Number.isSafeInteger(number) ? number : undefined;
}

function choicesOf({ type, keys, options }: RenderedQuestion): string {
  if (type === 'noul') return 'true or false';
  return type === 'choice' ? listed(keys) : `a level from 0 to ${keys.length - 1}, or ${listed(options)}`;
}
