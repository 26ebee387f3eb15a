import { once } from 'node:events';
import { afterAll, beforeAll, vi } from 'vitest';
import { children } from './double/index.mjs';

vi.mock('electron', () => import('./double/index.mjs'));

export const REQUEST = {
  state: 'The parcel has not come.',
  questions: {
    team: { type: 'choice', instructions: 'Which team?', criteria: { billing: null, shipping: 'Parcels' } },
    late: { type: 'noul', instructions: 'Is it late?' },
  },
};

/** Makes this test file Electron's main process. */
export function beMainProcess() {
  beforeAll(() => {
    process.type = 'browser';
    // Should the real module ever be imported, this keeps it from downloading its binary.
    vi.stubEnv('ELECTRON_OVERRIDE_DIST_PATH', 'none');
  });
  afterAll(() => {
    for (const child of children) child.kill('SIGKILL');
  });
}

export async function ended(child) {
  if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
}

export function crashHost() {
  children.at(-1).kill('SIGKILL');
  return ended(children.at(-1));
}
