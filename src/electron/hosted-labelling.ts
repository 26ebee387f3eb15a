import { randomUUID } from 'node:crypto';
import type { Labelling } from '../api/types.js';
import { KevError } from '../core/errors.js';
import type { CallHost, LabellingCall, LabellingStart } from './host.js';

/**
 * A labelling session that lives in the utility process. Labels are a person's work, so this side keeps every change,
 * and gives them all to the process that follows a crash.
 */
export async function hostedLabelling(callHost: CallHost, given: LabellingStart['given']): Promise<Labelling> {
  const id = randomUUID();
  const changes: LabellingCall[] = [];
  let isClosed = false;
  let opening = given;
  const start = () => callHost('startLabelling', { id, given: opening, changes });

  async function send(call: LabellingCall): Promise<never> {
    if (isClosed) throw new KevError('closed', 'this labelling session is closed; start another');
    const reply = await callHost('labelling', { id, call });
    return reply ? (reply.result as never) : start().then(() => send(call));
  }
  async function change(call: LabellingCall): Promise<never> {
    const result = await send(call);
    changes.push(structuredClone(call));
    return result;
  }
  async function close(): Promise<void> {
    isClosed = true;
    // A process that has ended holds no session.
    await callHost('endLabelling', id).catch(() => undefined);
  }

  await start();
  // The app may reorder its rows later, and the changes name them by index.
  opening = structuredClone(given);
  return {
    next: () => send(['next']),
    label: (row, labels) => change(['label', row, labels]),
    correct: (state, labels) => change(['correct', state, labels]),
    skip: (row) => change(['skip', row]),
    undo: () => change(['undo']),
    labelled: () => send(['labelled']),
    standing: () => send(['standing']),
    answers: () => send(['answers']),
    doubtful: (count) => send(['doubtful', count]),
    taught: () => send(['taught']),
    close,
    [Symbol.asyncDispose]: close,
  };
}
