import { createHash } from 'node:crypto';
import { asRowFault, KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { limitExceeded } from '../core/limits.js';
import type { Overflow, TaughtQuestion, TeachOptions } from '../core/options.js';
import { type QuestionSet, requestParts } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { grouped, quote } from '../core/wording.js';
import type { Decider } from '../runtime/decider.js';
import { CHARACTERS_IN_FLIGHT, inOrder, weightOf } from '../runtime/in-order.js';
import { inTurns } from '../threads/turns.js';
import { MOST_ROWS } from './learn.js';
import { type Course, learnCourses, onThread } from './learn-courses.js';
import { meaningOf } from './taught-file.js';
import { findWords } from './words.js';

/** Enough to fill the model's passes. */
const EXAMPLES_AT_ONCE = 64;

export interface LabelledState {
  readonly state: JsonValue;
  /** The questions as they were written, for those that `labels` names. */
  readonly questions: JsonObject;
  readonly labels: readonly { readonly question: RenderedQuestion; readonly label: number }[];
  /** Hears that it has been read, or why the model could not read it. It may throw. */
  onRead(error: KevError | undefined): void;
}

/** A server shares its model with other requests, and has its own rule for long states. */
interface TeacherOptions extends TeachOptions {
  readonly examplesAtOnce?: number;
  readonly overflow?: Overflow;
}

export interface TeachingResult {
  /** The taught file's text. */
  readonly json: string;
  readonly questions: Record<string, TaughtQuestion>;
}

/**
 * Has the model read labelled states, then learns each question from them. With no `set`, they bring their own
 * questions. The caller keeps the decider open until it ends.
 */
export async function teach(
  decider: Decider,
  set: QuestionSet | undefined,
  examples: AsyncIterable<LabelledState>,
  options: TeacherOptions,
): Promise<TeachingResult> {
  const { examplesAtOnce = EXAMPLES_AT_ONCE } = options;
  const courses = new Map<string, Course>();
  const enrol = (question: RenderedQuestion, questions: JsonObject): Course => {
    const known = courses.get(question.id);
    if (known) return known;
    const twin = [...courses.values()].find((course) => meaningOf(course.question) === meaningOf(question));
    if (twin) {
      const message = `${quote(twin.question.id)} and ${quote(question.id)} ask the same, and taught questions are known by their words; give each its own instructions`;
      throw new KevError('invalid_question_set', message);
    }
    const written = new Map([...(questions.get(question.id) as JsonObject)].filter(([name]) => name !== 'label'));
    const course = { question, written, rows: [] };
    courses.set(question.id, course);
    return course;
  };
  for (const question of set?.rendered ?? []) enrol(question, (set as QuestionSet).questions);

  const waiting: LabelledState[] = [];
  let [count, weight] = [0, 0];
  // An abort must not wait for a source that has stalled.
  for await (const example of inOrder(examples, async (each) => each, { ahead: 1, signal: options.signal })) {
    if (++count > MOST_ROWS) {
      throw limitExceeded(
        'taughtRows',
        MOST_ROWS,
        `there are over ${grouped(MOST_ROWS)} labelled rows, which is the limit; teach from a sample`,
      );
    }
    const changed = example.labels.find(
      ({ question }) => !asksTheSame(question, enrol(question, example.questions).question),
    );
    if (!changed) waiting.push(example);
    else
      example.onRead(
        new KevError(
          'invalid_request',
          `${quote(changed.question.id)} is asked differently than before; word it the same in every row`,
        ),
      );
    weight += weightOf(example.state);
    if (waiting.length < examplesAtOnce && weight < CHARACTERS_IN_FLIGHT) continue;
    weight = 0;
    await readExamples(decider, waiting.splice(0), courses, options);
  }
  await readExamples(decider, waiting, courses, options);

  const { lessons, questions } = await learnCourses([...courses.values()], !decider.embedsStates, options);
  const written = new Map(Array.from(courses, ([id, course]) => [id, course.written]));
  const [isText, another] = new Set([...courses.values()].flatMap(({ rows }) => rows.map((row) => row.isText)));
  const states = another !== undefined ? 'both' : isText ? 'text' : 'fields';
  const file = { model: await decider.identity(), temperature: decider.info.temperature, states, lessons } as const;
  const { name, description, columns, temperature, route } = set ?? {};
  const settings = { name, description, columns, temperature, route };
  return {
    json: await onThread('write', { settings, questionsJson: writeJson(written), file }, options.signal),
    questions,
  };
}

/** Labels are places among the options, so here their order counts too. */
function asksTheSame(a: RenderedQuestion, b: RenderedQuestion): boolean {
  return a === b || (meaningOf(a) === meaningOf(b) && a.keys.every((key, at) => key === b.keys[at]));
}

async function readExamples(
  decider: Decider,
  examples: readonly LabelledState[],
  courses: ReadonlyMap<string, Course>,
  { signal, overflow }: TeacherOptions,
): Promise<void> {
  const coursesOf = ({ labels }: LabelledState): Course[] =>
    labels.map(({ question }) => courses.get(question.id) as Course);
  const requests = examples.map((example) =>
    requestParts(
      example.state,
      writeJson(new Map(coursesOf(example).map(({ question, written }) => [question.id, written]))),
    ),
  );
  // A model may cache a question. Asked alone first, it is in no example's pass, whether it was cached or not.
  for (const { question, written } of new Set(examples.flatMap(coursesOf).filter(({ rows }) => rows.length === 0))) {
    await decider.rawLogits(requestParts('', writeJson(new Map([[question.id, written]]))), signal).catch(asRowFault);
  }
  const how = { embeds: true, overflow: overflow === 'refuse' ? overflow : 'truncate' } as const;
  const outcomes = await Promise.all(requests.map((each) => decider.rawLogits(each, signal, how).catch(asRowFault)));
  for (const [index, seen] of outcomes.entries()) {
    const example = examples[index] as LabelledState;
    example.onRead(seen instanceof KevError ? seen : undefined);
    if (seen instanceof KevError) continue;
    const words = await inTurns(findWords(seen.text), signal);
    // Copies often differ in case and spacing alone.
    const group = createHash('sha256').update(seen.text.toLowerCase().replace(/\s+/g, ' ').trim()).digest('base64');
    for (const [at, { rows }] of coursesOf(example).entries()) {
      const logits = (seen.logits[at] as number[]).map((logit) => logit / decider.info.temperature);
      rows.push({
        words,
        embedding: seen.embedding as Float32Array,
        logits,
        label: example.labels[at]?.label as number,
        group,
        isText: seen.fields === undefined,
        isCut: seen.isCut,
      });
    }
  }
}
