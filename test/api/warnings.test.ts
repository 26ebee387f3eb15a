import { expect, test } from 'vitest';
import { warner } from '../../dist/api/warner.js';
import { Kev } from '../../dist/index.js';
import { twinModelDir } from '../support/fixtures.js';

test('every result has its warnings, and onNotice hears each once', async () => {
  const notices = [];
  const onNotice = (notice) => notices.push(notice);
  await using kev = await Kev.load({ modelDir: twinModelDir('qwen2-e8'), engine: 'portable', onNotice });
  const asking = (field) => ({ state: 'x', questions: { q: { type: 'noul', [field]: 'Is this spam?' } } });
  const about = (field) => expect.stringContaining(`questions.q.${field} is not a known field`);

  expect(await kev.decide(asking('instructions'))).not.toHaveProperty('warnings');
  const results = await kev.decideMany([asking('question'), asking('question')]);
  expect(results).toMatchObject(Array(2).fill({ warnings: [about('question')] }));
  expect((await kev.generate(asking('prompt')).next()).value).toMatchObject({ warnings: [about('prompt')] });
  expect(notices).toEqual([about('question'), about('prompt')]);
});

test('onNotice hears only the first 100, and that there are more', () => {
  const notices = [];
  warner({ onNotice: (notice) => notices.push(notice) })(Array.from({ length: 500 }, (_, at) => String(at)));
  expect(notices.slice(99)).toEqual(['warning: 99', expect.stringContaining('further warnings')]);
});
