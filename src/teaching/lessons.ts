import { createReadStream } from 'node:fs';
import { decodeText } from '../core/decode-text.js';
import { KevError, unreadable } from '../core/errors.js';
import { TAUGHT_FILE_BYTES } from '../core/limits.js';
import type { TaughtSource } from '../core/options.js';
import { softmax } from '../core/probabilities.js';
import { round4 } from '../core/python-numbers.js';
import { parseQuestionSet } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import type { TaughtAnswers, TaughtMatch } from '../core/taught.js';
import { quote } from '../core/wording.js';
import { readAtMost } from '../files/user-files.js';
import type { ModelIdentity } from '../store/calibration.js';
import { inTurns } from '../threads/turns.js';
import { applyLesson } from './lesson.js';
import { invalidTaughtFile, meaningOf, readTaughtFile, type TaughtFile, type TaughtLesson } from './taught-file.js';
import { findWords } from './words.js';

type OpenFile = TaughtFile & { readonly path: string; readonly checksum: string };

const thresholdOf = ({ lesson }: TaughtLesson): number | null | undefined => (lesson ? lesson.threshold : null);

/** The lessons of all the taught files that a model was loaded with. */
export class Lessons implements TaughtAnswers {
  private readonly byMeaning = new Map<string, TaughtLesson & { readonly file: OpenFile }>();
  private readonly ids = new Set<string>();

  static async read(sources: readonly TaughtSource[]): Promise<Lessons> {
    const files: OpenFile[] = [];
    for (const source of sources) {
      const { json, path = 'the taught file' } = typeof source === 'string' ? await readText(source) : source;
      files.push({ ...readTaughtFile(parseQuestionSet(json, path), path), path });
    }
    return new Lessons(files);
  }

  private constructor(readonly files: readonly OpenFile[]) {
    for (const file of files) {
      for (const taught of file.lessons) {
        const meaning = meaningOf(taught.question);
        const earlier = this.byMeaning.get(meaning)?.file;
        if (earlier && earlier.checksum !== file.checksum) {
          const message = `${earlier.path} and ${file.path} both teach ${quote(taught.question.id)}; give only one of them`;
          throw new KevError('invalid_option', message);
        }
        this.byMeaning.set(meaning, { ...taught, file });
        this.ids.add(taught.question.id);
      }
    }
  }

  checkModel({ name, fingerprint }: ModelIdentity): void {
    const other = this.files.find(({ model }) => model.fingerprint !== fingerprint);
    if (!other) return;
    const taughtOn =
      other.model.name === name
        ? `another build of ${quote(name)}`
        : `${quote(other.model.name)}, not on ${quote(name)}`;
    throw invalidTaughtFile(other.path, `was taught on ${taughtOn}`, 'choose that model, or teach again with this one');
  }

  hasThreshold(question: RenderedQuestion): boolean {
    const found = this.byMeaning.get(meaningOf(question));
    return found !== undefined && thresholdOf(found) !== undefined;
  }

  /** A question with a taught one's name and other words is probably meant to be taught. */
  warningFor(unmatched: RenderedQuestion): string | undefined {
    if (!this.ids.has(unmatched.id)) return undefined;
    return `question ${quote(unmatched.id)} differs from the taught one of that name, so the model answered it untaught; use the taught wording, or teach again`;
  }

  match(asked: RenderedQuestion): TaughtMatch | undefined {
    const found = this.byMeaning.get(meaningOf(asked));
    if (!found) return undefined;
    const { question, lesson, isTaught, file } = found;
    const moved = (values: readonly number[], from: RenderedQuestion, to: RenderedQuestion): number[] =>
      to.keys.map((key, at) => values[from.keys[at] === key ? at : from.keys.indexOf(key)] as number);
    return {
      usesModel: lesson?.usesModel ?? true,
      isTaught,
      hasThreshold: thresholdOf(found) !== undefined,
      usesMinilm: lesson !== undefined,
      readsWholeText: false,
      async answer({ text, fields, embedding, logits: raw }, signal) {
        const words = await inTurns(findWords(text), signal);
        const modelLogits = raw && moved(raw, asked, question).map((logit) => logit / file.temperature);
        const { logits: taught, isUnfamiliar } = lesson
          ? applyLesson(lesson, { words, embedding: embedding as Float32Array, logits: modelLogits })
          : { logits: modelLogits as number[], isUnfamiliar: true };
        const logits = moved(taught, question, asked);
        const probabilities = softmax(logits);
        const threshold = thresholdOf(found);
        const isUnsure = round4(Math.max(...probabilities)) < (threshold ?? Number.POSITIVE_INFINITY);
        return {
          logits,
          probabilities,
          needsReview: threshold !== undefined && (isUnsure || isUnfamiliar),
          warning: formWarning(file, fields === undefined),
        };
      },
    };
  }
}

function formWarning(file: TaughtFile, isText: boolean): string | undefined {
  if (file.states !== (isText ? 'fields' : 'text')) return undefined;
  const remedy = isText ? 'give the same fields' : 'give the text alone, as with --column';
  return `the state is ${isText ? 'a text' : 'not a text'}, unlike the rows that were taught; ${remedy}`;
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
