import { createReadStream } from 'node:fs';
import { decodeText } from '../core/decode-text.js';
import { KevError, unreadable } from '../core/errors.js';
import { TAUGHT_FILE_BYTES } from '../core/limits.js';
import type { TaughtSource } from '../core/options.js';
import { parseQuestionSet } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import type { StateText, TaughtAnswers, TaughtMatch } from '../core/taught.js';
import { listed, quote } from '../core/wording.js';
import { type Embedders, type Embedding, MINILM } from '../embedders/index.js';
import { readAtMost } from '../files/user-files.js';
import type { ModelIdentity } from '../store/calibration.js';
import { isFormerBuild } from '../store/catalogue.js';
import { inTurns } from '../threads/turns.js';
import { needsReview, predict } from './classifier.js';
import { resembles } from './resemblance.js';
import { invalidTaughtFile, meaningOf, readTaughtFile, type StoredQuestion, type TaughtFile } from './taught-file.js';
import { findWords, type Words } from './words.js';

type OpenFile = TaughtFile & { readonly path: string; readonly checksum: string };

export const CUT_WARNING = 'the text is too long to be read whole, so its taught answer is marked for review';

/** The taught files that a model was loaded with. */
export class TaughtFiles implements TaughtAnswers {
  private readonly byMeaning = new Map<string, StoredQuestion & { readonly file: OpenFile }>();
  /** What has been read of a state, so that its questions share the work. Embeddings are by embedder. */
  private readonly read = new WeakMap<StateText, { words: Promise<Words>; embeddings: Map<string, Embedding> }>();
  private onFormerBuild: readonly OpenFile[] = [];
  private embedders: Embedders | undefined;

  static async read(sources: readonly TaughtSource[]): Promise<TaughtFiles> {
    const files: OpenFile[] = [];
    for (const source of sources) {
      const { json, path = 'the taught file' } = typeof source === 'string' ? await readText(source) : source;
      files.push({ ...readTaughtFile(parseQuestionSet(json, path), path), path });
    }
    return new TaughtFiles(files);
  }

  private constructor(readonly files: readonly OpenFile[]) {
    for (const file of files) {
      for (const stored of file.questions) {
        const meaning = meaningOf(stored.question);
        const earlier = this.byMeaning.get(meaning)?.file;
        if (earlier && earlier.checksum !== file.checksum) {
          const message = `${earlier.path} and ${file.path} both teach ${quote(stored.question.id)}; give only one of them`;
          throw new KevError('invalid_option', message);
        }
        this.byMeaning.set(meaning, { ...stored, file });
      }
    }
  }

  /** Whether all were taught with date facts, which makes those the default. */
  get dateFacts(): boolean {
    return this.files.every(({ inputs }) => inputs?.dateFacts);
  }

  get hasFirstVersion(): boolean {
    return this.files.some(({ inputs }) => !inputs);
  }

  checkModel(loaded: ModelIdentity): void {
    const { name, fingerprint } = loaded;
    this.onFormerBuild = this.files.filter(({ model }) => isFormerBuild(model?.fingerprint, loaded));
    const present = this.files.filter((file) => !this.onFormerBuild.includes(file));
    const { path = '', model } = present.find(({ model }) => model && model.fingerprint !== fingerprint) ?? {};
    if (!model) return;
    const taughtOn =
      model.name === name ? `another build of ${quote(name)}` : `${quote(model.name)}, not on ${quote(name)}`;
    throw invalidTaughtFile(path, `was taught on ${taughtOn}`, 'choose that model, or teach again with this one');
  }

  /** Loads what the files name, so that a missing or changed embedder is found before any answer. */
  async loadEmbedders(embedders: Embedders, modelHasMinilm: boolean, signal?: AbortSignal): Promise<void> {
    this.embedders = embedders;
    for (const { inputs, path } of this.files) {
      if (!inputs && !modelHasMinilm) await embedders.get({ id: MINILM }, signal);
      if (!inputs || (await embedders.get(inputs.embedder, signal)).width === inputs.embedder.width) continue;
      throw invalidTaughtFile(path, `does not fit its embedder ${quote(inputs.embedder.id)}`, 'teach again');
    }
  }

  fileOf(question: RenderedQuestion): OpenFile | undefined {
    return this.byMeaning.get(meaningOf(question))?.file;
  }

  /** A question with a taught one's name, or nearly its words, is probably meant to be taught. */
  warningFor(unmatched: RenderedQuestion): string | undefined {
    const taught = Array.from(this.byMeaning.values(), ({ question }) => question);
    // Every question on a command line has the name q, so that one says nothing.
    const near =
      taught.find(({ id }) => id === unmatched.id && id !== 'q') ?? taught.find((each) => resembles(each, unmatched));
    if (!near) return undefined;
    const other = near.id === unmatched.id ? 'one of that name' : `question ${quote(near.id)}`;
    return `question ${quote(unmatched.id)} differs from the taught ${other}, so the model answered it untaught; use the taught wording, or teach again`;
  }

  match(asked: RenderedQuestion): TaughtMatch | undefined {
    const found = this.byMeaning.get(meaningOf(asked));
    if (!found) return undefined;
    const { question, classifier, isTaught, file } = found;
    const { inputs } = file;
    const moved = (values: readonly number[], from: RenderedQuestion, to: RenderedQuestion): number[] =>
      to.keys.map((key, at) => values[from.keys[at] === key ? at : from.keys.indexOf(key)] as number);
    return {
      usesModel: classifier?.usesModel ?? true,
      isOnFormerBuild: this.onFormerBuild.includes(file),
      isTaught,
      hasThreshold: !classifier || classifier.threshold !== undefined,
      usesMinilm: !!classifier && !inputs,
      readsWholeText: isTaught && !!inputs,
      answer: async (state, output, signal) => {
        const modelLogits =
          output.logits && moved(output.logits, asked, question).map((each) => each / file.temperature);
        const warning = output.hasChanged ? retrainedWarning(asked) : formWarning(file, state);
        if (!classifier) return { logits: moved(modelLogits as number[], question, asked), needsReview: true, warning };
        const { words, vector, isCut } = await this.featuresOf(state, file, output.embedding, signal);
        const prediction = predict(classifier, { words, embedding: vector, length: state.text.length }, modelLogits);
        const isMisread = !!inputs && classifier.usesModel && output.isUnreadable && classifier.threshold !== undefined;
        return {
          logits: moved(prediction.logits, question, asked),
          needsReview: isCut || isMisread || output.hasChanged || needsReview(classifier.threshold, prediction),
          warning: warning ?? (isCut ? CUT_WARNING : undefined),
        };
      },
    };
  }

  private async featuresOf(
    state: StateText,
    { inputs }: TaughtFile,
    minilm: Float32Array | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Embedding & { words: Words }> {
    const read = this.read.get(state) ?? { words: inTurns(findWords(state.text), signal), embeddings: new Map() };
    this.read.set(state, read);
    const words = await read.words;
    if (!inputs) return { words, vector: minilm as Float32Array, isCut: false };
    const name = `${inputs.embedder.id}@${inputs.embedder.revision}`;
    if (!read.embeddings.has(name)) {
      const embedder = await (this.embedders as Embedders).get(inputs.embedder, signal);
      read.embeddings.set(name, (await embedder.embed([state.text], signal))[0]);
    }
    return { words, ...read.embeddings.get(name) };
  }
}

function retrainedWarning({ id }: RenderedQuestion): string {
  return `question ${quote(id)} was taught before the starter was retrained, so every answer is marked for review; teach again from the same labels`;
}

/** Says so if the state was not made as the taught ones were. */
function formWarning({ states, inputs }: TaughtFile, { fields, dateFacts }: StateText): string | undefined {
  if (states === (fields ? 'text' : 'fields')) {
    const remedy = fields ? 'give the text alone, as with --column' : 'give the same fields';
    return `this is ${fields ? 'not a plain text' : 'a plain text'}, unlike the rows that were taught; ${remedy}`;
  }
  if (!inputs) return undefined;
  const strange = fields?.filter((field) => !inputs.fields.includes(field)) ?? [];
  if (strange.length > 0) {
    return `this row has ${listed(strange)}, which the taught rows did not; give only ${listed(inputs.fields)}`;
  }
  if (dateFacts === inputs.dateFacts) return undefined;
  return `the rows were taught ${inputs.dateFacts ? 'with' : 'without'} date facts; turn them ${inputs.dateFacts ? 'on' : 'off'}`;
}

async function readText(path: string): Promise<{ json: string; path: string }> {
  const bytes = await readAtMost(createReadStream(path), TAUGHT_FILE_BYTES).catch((error) => {
    throw unreadable(path, error);
  });
  if (bytes) return { json: decodeText(bytes).text, path };
  throw invalidTaughtFile(
    path,
    `is over ${TAUGHT_FILE_BYTES / 2 ** 20} MiB, which no taught file is`,
    'check the path',
  );
}
