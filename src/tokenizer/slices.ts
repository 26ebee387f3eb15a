import type { Stages } from './stages.js';

/** The least length of a slice. */
const SLICE = 2048;
/** Text that offers no cut is searched ever more thinly, down to once in this many characters. */
const LONGEST_STRIDE = 16_384;
const RUNS_TRIED = 16;
/** Longer than any added token. It is prime, so a tokenizer that groups digits finds no cut among them. */
const CONTEXT = 127;
/** A word of BPE this long has far more tokens than are read or counted, so it is cut where it stands. */
const LONGEST_MERGED = 262_144;
const RUN = /[\p{L}\p{M}]{1,65536}|\p{N}{1,65536}|\s{1,65536}|[^\s\p{L}\p{N}]{1,65536}/uy;

/** Slices that have the same tokens apart as together. An empty one is a pause in the search for a cut. */
export function* slicesOf(text: string, stages: Stages): Generator<string> {
  let start = 0;
  const isOverlong = (end: number): boolean => !stages.isWordPiece && end - start >= LONGEST_MERGED;
  for (let at = SLICE, stride = SLICE; at + CONTEXT < text.length; at += stride) {
    let isCut = isWordEdge(text, at, stages);
    for (let tried = 0; !isCut && tried < RUNS_TRIED && !isOverlong(at); tried++) {
      at = runEnd(text, at);
      isCut = isWordEdge(text, at, stages);
    }
    if (isCut || isOverlong(at)) {
      yield text.slice(start, at);
      [start, stride] = [at, SLICE];
    } else {
      yield '';
      stride = Math.min(2 * stride, LONGEST_STRIDE);
    }
  }
  yield text.slice(start);
}

function runEnd(text: string, at: number): number {
  RUN.lastIndex = at;
  return RUN.test(text) ? RUN.lastIndex : at;
}

/** Asks the tokenizer itself, with the text around the place. */
function isWordEdge(text: string, at: number, stages: Stages): boolean {
  const [left, right] = [text.slice(at - CONTEXT, at), text.slice(at, at + CONTEXT)];
  // What follows white space, marks and dropped characters can change their meaning from any distance.
  if (/^[\p{M}\p{Surrogate}]|^\s*$/u.test(right)) return false;
  const [before, after] = [stages.wordsOf(left), stages.wordsOf(right)];
  const isSpaced = left.endsWith(' ') || right.startsWith(' ');
  if (after.length === 0 || (before.length === 0 && !isSpaced)) return false;
  const [apart, together] = [[...before, ...after], stages.wordsOf(left + right)];
  return apart.length === together.length && apart.every((word, place) => word === together[place]);
}
