import { useContext, useEffect, useState } from 'preact/hooks';
import { type Answer, answerTo, type DecisionReply, SCAN } from '../answers.js';
import { ConnectionContext } from '../connection.js';
import type { Asking } from '../form.js';
import { callForLines } from '../server.js';
import { useSavedLarge } from '../storage.js';
import { useTask } from '../use-task.js';
import type { Line, Sheet } from './sheet.js';

/** A browser reads no reply until it has sent everything, so each request must be small enough not to stall. */
const CHUNK = { rows: 64, characters: 200_000 };
const SHOW_MS = 300;
const SHOWS_A_SAVE = 16;
const NONE: readonly Result[] = [];

export interface Result {
  /** For each question. Absent where the row failed. */
  readonly answers?: readonly Answer[];
  readonly warnings?: readonly string[] | undefined;
  readonly error?: string;
}

interface Run {
  readonly source: string;
  readonly questionsJson: string;
  readonly model: string | undefined;
  /** Of the first rows. */
  readonly results: readonly Result[];
}

/** The answers to a sheet's rows. Those to other questions, of another model or about another column are never given. */
export function useAnswering(sheet: Sheet | undefined, lines: readonly Line[], asking: Asking) {
  const [run, setRun] = useSavedLarge<Run>('run');
  const source = `${sheet?.id}/${sheet?.column}`;
  const task = useTask([source, asking.json]);
  const model = useContext(ConnectionContext).model?.run ?? run?.model;
  const [isSaved, setIsSaved] = useState(true);
  const changed = run?.source === source ? changeSince(run, asking, model) : undefined;
  const results = run?.source === source && !changed ? run.results : NONE;
  useEffect(() => task.cancel, [source, asking.json]);

  /** Goes on where it stopped, or starts again if all were answered. */
  async function answer(signal: AbortSignal): Promise<void> {
    const all = results.length < lines.length ? [...results] : [];
    const show = (isPassing: boolean) =>
      setRun({ source, questionsJson: asking.json, model, results: [...all] }, isPassing);
    let [shown, ticks] = [all.length, 0];
    const timer = setInterval(() => {
      if (shown < all.length) show(++ticks % SHOWS_A_SAVE !== 0);
      shown = all.length;
    }, SHOW_MS);
    show(true);
    // However the task ends, its signal aborts.
    signal.addEventListener('abort', () => {
      clearInterval(timer);
      // A try that brought nothing must not cost the answers from before it.
      if (all.length === 0 && run) setRun(run);
      else show(false);
      if (all.length > 0) setIsSaved(false);
    });
    while (all.length < lines.length) {
      for await (const result of answerChunk(chunkAt(lines, all.length), asking, signal)) all.push(result);
    }
  }

  return { results, changed, isSaved, task, start: () => task.start(answer) };
}

function changeSince(run: Run, { json }: Asking, model: string | undefined): 'questions' | 'model' | undefined {
  if (run.questionsJson !== json) return 'questions';
  return run.model !== undefined && run.model !== model ? 'model' : undefined;
}

function chunkAt(lines: readonly Line[], start: number): Line[] {
  let characters = 0;
  return lines.slice(start, start + CHUNK.rows).filter(({ text }, at) => {
    characters += text.length;
    return at === 0 || characters <= CHUNK.characters;
  });
}

/** A result for each line, in order. */
async function* answerChunk(chunk: readonly Line[], { json, questions }: Asking, signal: AbortSignal) {
  const states = chunk.flatMap(({ text, error }) => (error ? [] : JSON.stringify(text)));
  const body = [`{"questions": ${json}}`, ...states].join('\n');
  const replies = callForLines<DecisionReply & { error?: string; code?: string }>(
    `v1/systemone/stream${SCAN}`,
    body,
    signal,
  );
  for (const line of chunk) {
    if (line.error) {
      yield { error: line.error } satisfies Result;
      continue;
    }
    const { done, value: reply } = await replies.next();
    if (done) throw new Error('The server’s reply was cut short.');
    // These say nothing about the row, which is then asked again.
    if (reply.code === 'busy' || reply.code === 'closed' || reply.code === 'internal') throw new Error(reply.error);
    yield reply.error
      ? { error: reply.error }
      : { answers: questions.map((question) => answerTo(question, reply)), warnings: reply.warnings };
  }
  await replies.next();
}
