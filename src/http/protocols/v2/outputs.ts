import { type AnsweredQuestion, answersJson } from '../../../core/answers.js';
import type { JsonNumber } from '../../../core/json/value.js';
import { writeJson } from '../../../core/json/write.js';
import type { RenderedQuestion } from '../../../core/request.js';
import { confidenceOf, headlineOf, probabilitiesOf } from '../../rows/answers.js';

export interface Output {
  readonly name: string;
  readonly datatype: 'BYTES' | 'FP32';
  /** The second of its two dimensions. The first is the rows, which is where `mlserver infer` splits it. */
  readonly width: number;
  valuesOf(row: readonly AnsweredQuestion[]): (string | number)[];
}

const PREDICT: Output = {
  name: 'predict',
  datatype: 'BYTES',
  width: 1,
  valuesOf: (row) => [writeJson(answersJson(row))],
};

/** By name. Where two would share one, the earlier keeps it. */
export function outputsOf(questions: readonly RenderedQuestion[] = []): Map<string, Output> {
  const outputs = new Map([[PREDICT.name, PREDICT]]);
  for (const [place, { id, type, keys }] of questions.entries()) {
    const add = (suffix: string, width: number, read: (answered: AnsweredQuestion) => (string | number)[]): void => {
      const [name, datatype] = [id + suffix, type === 'choice' && suffix === '' ? 'BYTES' : 'FP32'] as const;
      if (outputs.has(name)) return;
      outputs.set(name, { name, datatype, width, valuesOf: (row) => read(row[place] as AnsweredQuestion) });
    };
    add('', 1, (answered) => {
      const headline = headlineOf(answered);
      return [typeof headline === 'string' ? headline : Number((headline as JsonNumber).text)];
    });
    if (type !== 'noul') add('.confidence', 1, (answered) => [confidenceOf(answered)]);
    add('.probabilities', keys.length, probabilitiesOf);
  }
  return outputs;
}

export function binaryOf(values: readonly (string | number)[]): Buffer {
  return Buffer.concat(
    values.flatMap((value) => {
      const word = Buffer.allocUnsafe(4);
      if (typeof value === 'number') word.writeFloatLE(value);
      else word.writeUInt32LE(Buffer.byteLength(value));
      return typeof value === 'number' ? [word] : [word, Buffer.from(value)];
    }),
  );
}
