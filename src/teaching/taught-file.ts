import { createHash } from 'node:crypto';
import { z } from 'zod';
import { KevError } from '../core/errors.js';
import { parseJson } from '../core/json/parse.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { limitExceeded, TAUGHT_FILE_BYTES } from '../core/limits.js';
import type { QuestionSet } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { quote } from '../core/wording.js';
import type { EmbedderPin } from '../embedders/index.js';
import type { ModelIdentity } from '../store/calibration.js';
import type { Classifier } from './classifier.js';
import { base64Of, bytesIn, classifierFromJson, classifierToJson } from './stored-classifier.js';

// A taught file is a question set with one more field, "taught". docs/teach.md describes it.

const VERSION = 2;
/** Of all-MiniLM-L6-v2's embeddings, which every file of version 1 reads. */
const VERSION_1_WIDTH = 384;
/** Under this, dividing a logit by it could overflow. */
const LEAST_TEMPERATURE = 1e-100;

// Anyone can make a checksum right, so it does not vouch for the form.
const version1 = z.object({
  version: z.literal(1),
  model: z.object({ name: z.string(), fingerprint: z.string() }),
  temperature: z.number().min(LEAST_TEMPERATURE),
  states: z.enum(['text', 'fields', 'both']),
  lessons: z.array(
    z.object({ question: z.string(), wording: z.string(), is_taught: z.boolean(), lesson: z.unknown() }),
  ),
});
const version2 = version1.extend({
  version: z.literal(2),
  model: version1.shape.model.optional(),
  embedder: z.object({ id: z.string(), revision: z.string(), width: z.int().positive() }),
  columns: z.array(z.string()).min(1).optional(),
  fields: z.array(z.string()),
  date_facts: z.boolean(),
  seen: z.string(),
});

export interface StoredQuestion {
  readonly question: RenderedQuestion;
  /** Undefined where there were too few labels to trust any answer. */
  readonly classifier: Classifier | undefined;
  /** Otherwise it only marks the model's own answers for review. */
  readonly isTaught: boolean;
}

/** How the taught rows became features. Files of version 1 do not say. */
export interface Inputs {
  readonly embedder: EmbedderPin & { readonly width: number };
  /** As `--column` takes them, if the rows came from a file. */
  readonly columns: readonly string[] | undefined;
  /** Of the states that were objects. */
  readonly fields: readonly string[];
  readonly dateFacts: boolean;
  /** A short hash of each text that was labelled or skipped, in ascending order. */
  readonly seen: Uint32Array;
}

export interface TaughtFile {
  /** Undefined if no classifier uses a model's logits. */
  readonly model: ModelIdentity | undefined;
  /** What the model's logits are divided by before a classifier reads them. */
  readonly temperature: number;
  /** Whether the examples' states were strings, or had fields. */
  readonly states: 'text' | 'fields' | 'both';
  readonly inputs: Inputs | undefined;
  readonly questions: readonly StoredQuestion[];
}

export type SetSettings = Omit<QuestionSet, 'questions' | 'rendered' | 'taught'>;

/** Equal for questions that ask the same. The order of a choice's options is lost on many clients, so it does not count. */
export function meaningOf({ type, instructions, keys, options }: RenderedQuestion): string {
  const named = keys.map((key, at) => JSON.stringify([key, options[at]]));
  return JSON.stringify([type, instructions, ...(type === 'choice' ? named.sort() : named)]);
}

const sha256 = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const wordingOf = ({ type, instructions, keys, options }: RenderedQuestion): string =>
  sha256([type, instructions, keys, options]);

/** In a fixed order, as an editor may sort the fields. Those that a version lacks are undefined, and so left out. */
function checksumOf(content: Readonly<Record<string, unknown>>): string {
  const { model, temperature, states, embedder, columns, fields, date_facts, seen, lessons } = content;
  return sha256({ model, temperature, states, embedder, columns, fields, date_facts, seen, lessons });
}

export function taughtFileJson(settings: SetSettings, questions: JsonObject, file: TaughtFile): string {
  const { model, temperature, states } = file;
  const { embedder, columns, fields, dateFacts, seen } = file.inputs as Inputs;
  const lessons = file.questions.map(({ question, classifier, isTaught }) => ({
    question: question.id,
    wording: wordingOf(question),
    is_taught: isTaught,
    lesson: classifier ? classifierToJson(classifier) : null,
  }));
  const inputs = { embedder, columns, fields, date_facts: dateFacts, seen: base64Of(seen) };
  const content = { model, temperature, states, ...inputs, lessons };
  const taught = { version: VERSION, checksum: checksumOf(content), ...content };
  const entries = (value: object) => parseJson(JSON.stringify(value)) as Map<string, JsonValue>;
  const set = new Map([...entries({ version: 1, ...settings }), ['questions', questions], ...entries({ taught })]);
  const json = writeJson(set, 2);
  if (json.length < TAUGHT_FILE_BYTES) return `${json}\n`;
  const message = `the taught file would be over its limit of ${TAUGHT_FILE_BYTES / 2 ** 20} MiB; teach fewer questions in one file`;
  throw limitExceeded('taughtFileBytes', TAUGHT_FILE_BYTES, message);
}

export function invalidTaughtFile(path: string, problem: string, remedy: string): KevError {
  return new KevError('invalid_taught_file', `${path} ${problem}; ${remedy}`, { details: { path } });
}

export function readTaughtFile({ taught, rendered }: QuestionSet, path: string): TaughtFile & { checksum: string } {
  if (taught === undefined) {
    throw invalidTaughtFile(
      path,
      'is a question set that was never taught',
      'make a taught file with "kev-serve teach"',
    );
  }
  const { version, checksum } = Object(taught);
  if (typeof version === 'number' && version > VERSION) {
    const problem = `is a taught file of version ${version}, and this kev-serve reads ${VERSION}`;
    throw invalidTaughtFile(path, problem, 'upgrade kev-serve');
  }
  const damaged = (): KevError => invalidTaughtFile(path, 'is damaged or was edited', 'restore it, or teach again');
  const content = z.union([version1, version2]).safeParse(taught).data;
  if (!content || checksum !== checksumOf(Object(taught))) throw damaged();
  const { model, temperature, states } = content;
  let inputs: Inputs | undefined;
  if (content.version === 2) {
    const { embedder, columns, fields, date_facts: dateFacts } = content;
    const seen = bytesIn(content.seen, Uint32Array.BYTES_PER_ELEMENT);
    if (!seen) throw damaged();
    inputs = { embedder, columns, fields, dateFacts, seen: new Uint32Array(seen) };
  }
  const questions = content.lessons.map((stored): StoredQuestion => {
    const question = rendered.find(({ id }) => id === stored.question);
    if (!question || wordingOf(question) !== stored.wording) {
      const problem = `no longer asks ${quote(stored.question)} as it was taught`;
      throw invalidTaughtFile(path, problem, 'put the question back, or teach again');
    }
    const classifier = classifierFromJson(
      stored.lesson,
      question.keys.length,
      inputs?.embedder.width ?? VERSION_1_WIDTH,
    );
    if (classifier ? classifier.usesModel && !model : stored.lesson !== null) throw damaged();
    return { question, classifier, isTaught: stored.is_taught };
  });
  return { model, temperature, states, inputs, checksum, questions };
}
