import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { createLog } from '../../dist/http/log.js';

test('a log that nobody reads stays bounded, and says how much it dropped', () => {
  const [written, stuck] = [[], []];
  const output = new Writable({
    write(chunk, _, done) {
      written.push(JSON.parse(chunk));
      stuck.push(done);
    },
  });
  const log = createLog('warn', output);
  log('info', 'below the level');
  for (let count = 0; count < 30; count++) log('warn', 'x'.repeat(100_000));
  while (stuck.length > 0) stuck.pop()();
  log('error', 'last');
  expect(written).toHaveLength(12);
  expect(written.at(-1)).toMatchObject({ msg: 'last', lines_dropped: 19 });
});
