import { type BoilerplateKind, boilerplateSpans } from './boilerplate.js';
import { isContainer, type JsonValue } from './json/value.js';
import type { Evidence } from './options.js';
import { render } from './render.js';

// Divides a long state for a scan. Sizes are in characters, since only a family knows its tokens.

/** Each key is boxed, so that the fields under a long one still share it when they are sent to another thread. */
type Path = readonly { readonly key: string | number }[];

/** One text of a state: a long string, or the outline of short neighbours in an array or object. */
export interface Field {
  /** A state that is a text has none. */
  readonly path: Path | undefined;
  /** The names of what holds it, which are read with each of its passages. */
  readonly label: string;
  readonly text: string;
  /** For an outline: the place of its first member in their container, and where each ends in the text. */
  readonly members?: { readonly first: number; readonly ends: readonly number[] };
}

export interface Passage {
  readonly field: Field;
  readonly start: number;
  readonly end: number;
  /** Undefined for the writer's own words. */
  readonly kind?: BoilerplateKind | undefined;
}

/** A shorter sentence joins the next, which keeps "Dr." with the name and bounds the number of passages. */
const FEWEST_CHARACTERS = 16;
/** About what an outline adds for each member. */
const LINE_CHARACTERS = 3;
/** A stop, or a line break. One between a long line and a small letter only wraps a sentence. */
const SENTENCE_END = /[.?!…।؟]["'”’)\]]{0,3}(?=[\s<])|[。？！]|\n(?:(?![> \t]{0,16}\p{Ll})|(?<!.{50}\r?\n))/gu;
/** Where to cut a sentence that is too long, best first. */
const BREAKS = [SENTENCE_END, /\n/g, /[,;:]\s|[，、；]/g, /\s/g];

/**
 * The state's sentences and short members in order, none much over `size`.
 * A `name` is for a text that is read beside the state, as if it were a field of it.
 */
export function* sentencesOf(state: JsonValue, size: number, name?: string): Generator<Passage> {
  const fields = name
    ? fieldsOf(state, [{ key: name }], `${name}: `, size)
    : fieldsOf(state, isContainer(state) ? [] : undefined, '', size);
  for (const field of fields) {
    for (const stretch of stretchesOf(field)) {
      let { start } = stretch;
      for (const end of field.members?.ends ?? sentenceEnds(stretch)) {
        if (end - start < Math.min(FEWEST_CHARACTERS, size) && end < stretch.end) continue;
        yield* divided({ ...stretch, start, end }, size);
        start = end;
      }
    }
  }
}

/** The whole field, divided wherever boilerplate begins or ends, so that no sentence is partly a signature. */
function stretchesOf(field: Field): Passage[] {
  const stretches: Passage[] = [];
  let at = 0;
  for (const [start, end, kind] of field.members ? [] : boilerplateSpans(field.text)) {
    if (field.text.slice(at, start).trim()) stretches.push({ field, start: at, end: start });
    const last = stretches.at(-1);
    stretches.push({ field, kind, start: last?.kind === kind ? (stretches.pop() as Passage).start : start, end });
    at = end;
  }
  return [...stretches, { field, start: at, end: field.text.length }];
}

export function wholeText(text: string): Passage {
  return { field: { path: undefined, label: '', text }, start: 0, end: text.length };
}

function* sentenceEnds({ field, start, end }: Passage): Generator<number> {
  for (const { 0: stop, index } of field.text.slice(start, end).matchAll(SENTENCE_END))
    yield start + index + stop.length;
  yield end;
}

function* fieldsOf(value: JsonValue, path: Path | undefined, label: string, size: number): Generator<Field> {
  if (!isContainer(value)) return yield { path, label, text: render(value) };
  let outline = { text: '', members: { first: 0, ends: [] as number[] } };
  let place = 0;
  for (const [key, member] of value.entries()) {
    place++;
    const isLong = roomAfter(member, size) < 0;
    const name = typeof key === 'number' ? '' : `${key}: `;
    // A label keeps only the end of a long name, so the whole name is read in the outline.
    if (!isLong || labelFor(name, size) !== name) {
      const shown = isLong ? null : member;
      outline.text += `${render(typeof key === 'number' ? [shown] : new Map([[key, shown]]))}\n`;
      outline.members.ends.push(outline.text.length);
    }
    if (!isLong) continue;
    if (outline.text) yield { path, label, ...outline };
    outline = { text: '', members: { first: place, ends: [] } };
    yield* fieldsOf(member, [...(path ?? []), { key }], labelFor(`${label}${name}`, size), size);
  }
  if (outline.text) yield { path, label, ...outline };
}

function labelFor(names: string, size: number): string {
  return names.slice(-Math.ceil(size / 2)).replace(/^\p{Surrogate}/u, '');
}

/** About what the value's outline leaves of `room`. It looks no further than it must. */
function roomAfter(value: JsonValue, room: number): number {
  if (!isContainer(value)) return room - (typeof value === 'string' ? value : render(value)).length;
  let left = room;
  for (const [key, member] of value.entries()) {
    left = roomAfter(member, left - String(key).length - LINE_CHARACTERS);
    if (left < 0) break;
  }
  return left;
}

/** The passage without the white space around it, in overlapping pieces if it is over `size`. */
function* divided(passage: Passage, size: number): Generator<Passage> {
  const { field, start: from, end } = trimmed(passage);
  for (let start = from; start < end; ) {
    const cut = end - start <= size ? end : lastBreak(field.text, start + Math.ceil(size / 2), start + size);
    const piece = trimmed({ ...passage, start, end: cut });
    if (piece.start < piece.end) yield piece;
    const length = cut - start;
    start = cut === end ? end : lastBreak(field.text, cut - Math.floor(length / 3), cut - Math.floor(length / 6));
  }
}

function lastBreak(text: string, from: number, to: number): number {
  const stretch = text.slice(from, to);
  for (const pattern of BREAKS) {
    const last = [...stretch.matchAll(pattern)].at(-1);
    if (last) return from + last.index + last[0].length;
  }
  const isInsideCharacter = (text.codePointAt(to - 1) as number) > 0xffff;
  return isInsideCharacter ? to + 1 : to;
}

function trimmed(passage: Passage): Passage {
  const { field, start, end } = passage;
  const rest = field.text.slice(start, end).trimStart();
  return { ...passage, start: end - rest.length, end: end - rest.length + rest.trimEnd().length };
}

/** Whether nothing that was left out, such as a signature, lies between the two. */
function adjoin(first: Passage, second: Passage): boolean {
  return first.field === second.field && first.field.text.slice(first.end, second.start).trim() === '';
}

/** Neighbours in one field, joined up to `size`. Each passage starts with the last sentence of the one before. */
export function joined(sentences: readonly Passage[], size: number): Passage[] {
  const passages: Passage[] = [];
  for (const [at, sentence] of sentences.entries()) {
    const reach = (from: Passage | undefined): Passage | undefined =>
      from && adjoin(from, sentence) && sentence.end - from.start <= size ? { ...from, end: sentence.end } : undefined;
    const longer = reach(passages.at(-1));
    if (longer) passages[passages.length - 1] = longer;
    else passages.push(reach(sentences[at - 1]) ?? sentence);
  }
  return passages;
}

/** Pieces that each give the model about `share` of what the passage did. Undefined if it is as short as can be. */
export function shortened(passage: Passage, share: number): Passage[] | undefined {
  const { field } = passage;
  // A piece may be one over its size, to end on a whole character.
  const size = Math.floor(share * stateOf(passage).length) - 1;
  const label = labelFor(field.label, size);
  if (size - label.length < 2) return undefined;
  return [...divided({ ...passage, field: { ...field, label } }, size - label.length)];
}

/** One of `sentences`, with the neighbours that adjoin it. */
export function widened(sentence: Passage, sentences: readonly Passage[]): Passage {
  const at = sentences.indexOf(sentence);
  if (at < 0) return sentence;
  const [before, after] = [sentences[at - 1], sentences[at + 1]];
  const start = before && adjoin(before, sentence) ? before.start : sentence.start;
  return { ...sentence, start, end: after && adjoin(sentence, after) ? after.end : sentence.end };
}

/** What the model reads. */
export function stateOf({ field, start, end }: Passage): string {
  return `${field.label}${field.label && field.members ? '\n' : ''}${field.text.slice(start, end)}`;
}

export function evidenceOf({ field: { path, text, members }, start, end }: Passage): Evidence {
  const placeOf = (offset: number): number =>
    members ? members.first + members.ends.findIndex((memberEnd) => memberEnd > offset) : offset;
  return {
    text: text.slice(start, end),
    ...(path && { path: pointerOf(path) }),
    start: placeOf(start),
    end: placeOf(end - 1) + 1,
  };
}

function pointerOf(path: Path): string {
  return path.map(({ key }) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
