import { type BoilerplateSpan, boilerplateSpans, idleFieldSpans } from '../../core/boilerplate.js';
import { cuesOf } from '../../core/boilerplate-cues.js';
import { isContainer, type JsonValue } from '../../core/json/value.js';

/** Far more than the window holds of real text. */
const CHARACTERS_SEARCHED = 50_000;
/** A line keeps the break before it, which the reader sees. */
const BREAK = /(?<=[.?!]) |(?<=[^\n])(?=\n)/g;
/** A long sentence is divided at spaces, so that an excerpt can take a part of it. */
const PIECE = /.{1,300}(?= |$)|.[^ ]*/gs;

export interface SentenceText {
  readonly text: string;
  readonly cues: string[] | undefined;
}

/** Lazily, since only the start of a long state is read. */
export function* sentencesOf(text: string, value: JsonValue): Generator<SentenceText> {
  const spans = spansIn(text.slice(0, CHARACTERS_SEARCHED), value);
  for (const [start, sentence] of split(text)) {
    const first = start + sentence.length - sentence.trimStart().length;
    const kind = spans.find(([from, to]) => from <= first && first < to)?.[2];
    for (const [piece] of sentence.trim() ? sentence.matchAll(PIECE) : []) {
      yield { text: piece, cues: kind && cuesOf(piece.slice(0, 300), kind) };
    }
  }
}

function* split(text: string): Generator<[start: number, sentence: string]> {
  let start = 0;
  for (const { 0: gap, index } of text.matchAll(BREAK)) {
    yield [start, text.slice(start, index)];
    start = index + gap.length;
  }
  yield [start, text.slice(start)];
}

/** In a record, a signature or a quote ends with its field, so each string is searched alone. */
function spansIn(text: string, value: JsonValue): BoilerplateSpan[] {
  if (!isContainer(value)) return boilerplateSpans(text);
  const spans = idleFieldSpans(text);
  let from = 0;
  for (const string of stringsIn(value)) {
    const start = text.indexOf(string, from);
    if (start < 0) break;
    from = start + string.length;
    for (const [a, b, kind] of boilerplateSpans(string)) spans.push([start + a, start + b, kind]);
  }
  return spans;
}

function* stringsIn(value: JsonValue): Generator<string> {
  if (typeof value === 'string') yield value.trim();
  else if (isContainer(value)) for (const item of value.values()) yield* stringsIn(item);
}
