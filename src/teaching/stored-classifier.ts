import { narrowHalf, widenHalves } from '../core/half.js';
import type { Classifier } from './classifier.js';
import type { Familiarity } from './familiarity.js';

/** Arrays are base64 of little-endian values: 32-bit hashes, and otherwise half precision. */
export function classifierToJson(classifier: Classifier): object {
  const halves = (values: Float32Array): string => base64Of(narrowHalves(values));
  return {
    uses_model: classifier.usesModel,
    threshold: classifier.threshold,
    model_factor: classifier.modelFactor,
    fallbacks: classifier.fallbacks,
    floors: classifier.floors,
    max_length: classifier.maxLength,
    centres: halves(classifier.centres),
    hashes: base64Of(Uint32Array.from(classifier.vocabulary.places.keys())),
    rarities: halves(classifier.vocabulary.idf),
    weights: halves(classifier.weights),
  };
}

/** Undefined for anything that `classifierToJson` could not have written for so many options and such embeddings. */
export function classifierFromJson(json: unknown, optionCount: number, width: number): Classifier | undefined {
  const fields = Object(json) as Record<string, unknown>;
  const { uses_model: usesModel, threshold, model_factor: modelFactor, max_length: maxLength, fallbacks } = fields;
  const [centres, idf, weights] = [fields.centres, fields.rarities, fields.weights].map(halvesIn);
  const hashes = bytesIn(fields.hashes, 4);
  if (!centres || !idf || !weights || !hashes) return undefined;
  const places = new Map(Array.from(new Uint32Array(hashes), (hash, place) => [hash, place]));
  const isWhole =
    typeof usesModel === 'boolean' &&
    (threshold === undefined || threshold === null || isWithin(threshold, 0, 1)) &&
    (maxLength === undefined || isWithin(maxLength, 0, Number.MAX_VALUE)) &&
    isWithin(modelFactor, 0, usesModel ? 1000 : 0) &&
    areWithin(fallbacks, optionCount, 0, Number(usesModel)) &&
    areWithin(fields.floors, 3, -2, Number.MAX_VALUE) &&
    centres.length > 0 &&
    centres.length % width === 0 &&
    places.size * 4 === hashes.byteLength &&
    idf.length === places.size &&
    weights.length === (width + 1 + places.size) * optionCount;
  if (!isWhole) return undefined;
  const [floors, vocabulary] = [fields.floors as Familiarity, { places, idf }];
  return { usesModel, threshold, modelFactor, fallbacks, floors, maxLength, centres, vocabulary, weights };
}

/** Rounds values as storing does, so that a classifier answers alike before and after. */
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

export function base64Of({ buffer }: Uint16Array | Uint32Array): string {
  return Buffer.from(buffer).toString('base64');
}

export function bytesIn(text: unknown, bytesEach: number): ArrayBuffer | undefined {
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
