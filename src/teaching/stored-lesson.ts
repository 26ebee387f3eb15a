import { narrowHalf, widenHalves } from '../core/half.js';
import type { Familiarity } from './familiarity.js';
import { EMBEDDING_SIZE, FIRST_WORD_COLUMN, type Vocabulary } from './vectors.js';

export interface Lesson {
  readonly usesModel: boolean;
  /** Undefined when no error rate was asked for, and null when no threshold keeps within it. */
  readonly threshold: number | null | undefined;
  /** What the model's logits are multiplied by. */
  readonly modelFactor: number;
  /** For each option, the share of the model's odds that it keeps. It is 0 for an option with enough labels. */
  readonly fallbacks: readonly number[];
  readonly floors: Familiarity;
  readonly centres: Float32Array;
  readonly vocabulary: Vocabulary;
  readonly weights: Float32Array;
}

/** Arrays are base64 of little-endian values: 32-bit hashes, and otherwise half precision. */
export function lessonToJson(lesson: Lesson): object {
  const halves = (values: Float32Array): string => base64Of(narrowHalves(values));
  return {
    uses_model: lesson.usesModel,
    threshold: lesson.threshold,
    model_factor: lesson.modelFactor,
    fallbacks: lesson.fallbacks,
    floors: lesson.floors,
    centres: halves(lesson.centres),
    hashes: base64Of(Uint32Array.from(lesson.vocabulary.places.keys())),
    rarities: halves(lesson.vocabulary.rarities),
    weights: halves(lesson.weights),
  };
}

/** Undefined for anything that `lessonToJson` could not have written for so many options. */
export function lessonFromJson(json: unknown, optionCount: number): Lesson | undefined {
  const fields = Object(json) as Record<string, unknown>;
  const { uses_model: usesModel, threshold, model_factor: modelFactor, fallbacks, floors } = fields;
  const [centres, rarities, weights] = [fields.centres, fields.rarities, fields.weights].map(halvesIn);
  const hashes = bytesIn(fields.hashes, 4);
  if (!centres || !rarities || !weights || !hashes) return undefined;
  const places = new Map(Array.from(new Uint32Array(hashes), (hash, place) => [hash, place]));
  const isWhole =
    typeof usesModel === 'boolean' &&
    (threshold === undefined || threshold === null || isWithin(threshold, 0, 1)) &&
    isWithin(modelFactor, 0, usesModel ? 1000 : 0) &&
    areWithin(fallbacks, optionCount, 0, Number(usesModel)) &&
    areWithin(floors, 3, -2, Number.MAX_VALUE) &&
    centres.length > 0 &&
    centres.length % EMBEDDING_SIZE === 0 &&
    places.size * 4 === hashes.byteLength &&
    rarities.length === places.size &&
    weights.length === (FIRST_WORD_COLUMN + places.size) * optionCount;
  if (!isWhole) return undefined;
  const vocabulary = { places, rarities };
  return {
    usesModel,
    threshold,
    modelFactor,
    fallbacks,
    floors: floors as unknown as Familiarity,
    centres,
    vocabulary,
    weights,
  };
}

/** Rounds values as storing does, so that a lesson answers alike before and after. */
export function asStored(values: Float32Array): Float32Array {
  return widenHalves(narrowHalves(values));
}

function narrowHalves(values: Float32Array): Uint16Array {
  return new Uint16Array(values.length).map((_, at) => narrowHalf(values[at] as number));
}

function isWithin(value: unknown, least: number, most: number): value is number {
  return typeof value === 'number' && value >= least && value <= most;
}

function areWithin(values: unknown, length: number, least: number, most: number): values is number[] {
  return Array.isArray(values) && values.length === length && values.every((value) => isWithin(value, least, most));
}

function base64Of({ buffer }: Uint16Array | Uint32Array): string {
  return Buffer.from(buffer).toString('base64');
}

function bytesIn(text: unknown, bytesEach: number): ArrayBuffer | undefined {
  if (typeof text !== 'string') return undefined;
  const bytes = Buffer.from(text, 'base64');
  // Node skips what is not base64.
  return bytes.length % bytesEach === 0 && bytes.toString('base64') === text ? new Uint8Array(bytes).buffer : undefined;
}

function halvesIn(text: unknown): Float32Array | undefined {
  const bytes = bytesIn(text, 2);
  const values = bytes && widenHalves(new Uint16Array(bytes));
  return values?.every(Number.isFinite) ? values : undefined;
}
