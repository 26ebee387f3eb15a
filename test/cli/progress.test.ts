import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { reportFailure } from '../../dist/cli/output.js';
import { showProgress } from '../../dist/cli/progress.js';

let lines: string[];
const { isTTY } = process.stderr;

beforeEach(() => {
  lines = [];
  process.stderr.isTTY = false;
  vi.useFakeTimers();
  vi.spyOn(process.stderr, 'write').mockImplementation((line) => lines.push(line) > 0);
});

afterEach(() => {
  process.stderr.isTTY = isTTY;
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function pass(...phases) {
  for (const [phase, seconds] of phases) {
    showProgress({ phase });
    vi.advanceTimersByTime(seconds * 1000);
  }
}

test('a quick load stays quiet, and so does a quick later one', () => {
  pass(['reading', 0.1], ['checking', 2], ['loading', 2], ['ready', 60], ['loading', 2], ['ready', 60]);
  expect(lines).toEqual([]);
});

test('a slow load gives one line for each phase that lasts', () => {
  pass(['reading', 0.1], ['checking', 9], ['staging', 0.1], ['loading', 4], ['loading', 20], ['ready', 60]);
  expect(lines).toEqual(['kev-serve: checking this package, once…\n', 'kev-serve: loading the model…\n']);
});

test('a terminal hears of a one-time phase at once, and only once', () => {
  process.stderr.isTTY = true;
  pass(['compiling', 0]);
  expect(lines).toEqual(['kev-serve: compiling the model for this Mac, once…\n']);
  pass(['compiling', 60], ['ready', 0]);
  expect(lines).toHaveLength(1);
});

test('no phase is announced after the load has failed', () => {
  pass(['loading', 1]);
  reportFailure(new Error('broken'));
  vi.advanceTimersByTime(60_000);
  expect(lines).toEqual([expect.stringContaining('broken')]);
});
