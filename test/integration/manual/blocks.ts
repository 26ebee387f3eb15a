import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/fixtures.js';

/** A page's code blocks. A `text` block straight after another is not one of them, but that one's `shown` output. */
export function blocksOf(page) {
  const markdown = readFileSync(join(ROOT, page), 'utf8');
  const blocks = [];
  let lastEnd = 0;
  for (const { 0: whole, 1: language, 2: code, index } of markdown.matchAll(/^ *```(.*)\n([\s\S]*?)^ *```$/gm)) {
    const follows = blocks.length > 0 && markdown.slice(lastEnd, index).trim() === '';
    if (follows && language === 'text') blocks.at(-1).shown = code;
    else blocks.push({ language, code, line: markdown.slice(0, index).split('\n').length });
    lastEnd = index + whole.length;
  }
  return blocks;
}

const DECIMAL = /\d+\.\d+/g;
/** Processors round differently, which can move a probability's second decimal. */
const TOLERANCE = 0.011;

function isSameLine(shown, printed) {
  const wordsOf = (line) => line.trim().replace(/\s+/g, ' ').replace(DECIMAL, '0.0');
  const numbersOf = (line) => (line.match(DECIMAL) ?? []).map(Number);
  const numbers = numbersOf(printed);
  return (
    wordsOf(shown) === wordsOf(printed) &&
    numbersOf(shown).every((number, at) => Math.abs(number - numbers[at]) <= TOLERANCE)
  );
}

/** A page may show only some of the output, but in its order. */
export function linesNotPrinted(shown, output) {
  let rest = output.split('\n');
  return shown.split('\n').filter((line) => {
    if (line.trim() === '') return false;
    const at = rest.findIndex((printed) => isSameLine(line, printed));
    rest = rest.slice(at + 1);
    return at < 0;
  });
}
