import { readFile } from 'node:fs/promises';
import { decodeText } from '../core/decode-text.js';
import { KevError, messageOf } from '../core/errors.js';
import { oneLine } from '../core/wording.js';

/** In a model's folder. */
export const STORED_REFERENCE = 'reference.jsonl';
/** How far a probability may be from its reference. Apple's hardware computes in fp16. */
export const TOLERANCE = 0.02;

/** A request, and for each of its questions the probabilities that it should get. */
export interface Case {
  readonly name?: string;
  readonly json: string;
  readonly probabilities: readonly (readonly number[])[];
}

/** Reads PyTorch's values: one JSON object a line, with `request_text` and `questions[].probabilities`. */
export async function readStoredCases(path: string): Promise<Case[]> {
  try {
    const lines = decodeText(await readFile(path))
      .text.trim()
      .split(/\s*\n/);
    return lines.map((line) => {
      const { name, request_text: json, questions } = JSON.parse(line);
      const probabilities: number[][] = questions.map((question: Case) => question.probabilities);
      if (typeof json === 'string' && probabilities.flat().every(Number.isFinite)) return { name, json, probabilities };
      throw new Error('a line lacks its request or its probabilities');
    });
  } catch (cause) {
    const message = `cannot read the reference values in ${path} (${oneLine(messageOf(cause))}); restore that file`;
    throw new KevError('model_config_invalid', message, { details: { path }, cause });
  }
}

/** The largest difference between any two matching probabilities. */
export function largestError(found: Case['probabilities'], wanted: Case['probabilities']): number {
  const shapeOf = (rows: Case['probabilities']): string => rows.map((row) => row.length).join();
  if (shapeOf(found) !== shapeOf(wanted)) {
    throw new KevError(
      'invalid_output',
      "the answers have other options than the reference's; restore the model's files",
    );
  }
  const values = found.flat();
  return Math.max(...wanted.flat().map((value, index) => Math.abs(value - (values[index] as number))));
}
