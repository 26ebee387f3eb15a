import { readdirSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { serveSets } from '../../dist/core/named-sets.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { Kev } from '../../dist/index.js';
import { scratchFile } from '../support/files.js';
import { scratchDir, twinModelDir } from '../support/fixtures.js';
import { holdModel, serveHere } from '../support/http.js';
import { serveAdapters } from '../support/protocols.js';
import { CODES, DESK, examples, FLAGGED, QUESTIONS } from '../support/teaching.js';

const STARTER = { model: 'starter', engine: 'portable' };
const FRESH = examples(24, 100);
const failure = (code, words) => ({ code, message: expect.stringMatching(words) });

let plain: Kev;
let kev: Kev;
let taught: Awaited<ReturnType<Kev['teach']>>;
beforeAll(async () => {
  plain = await Kev.load(STARTER);
  taught = await plain.teach(QUESTIONS, examples(60), { maxError: 0.1 });
  kev = await Kev.load({ ...STARTER, taught });
});
afterAll(() => Promise.all([plain.close(), kev.close()]));

async function rightAnswers(model) {
  const results = await model.decideMany(FRESH.map(({ state }) => ({ state, questions: QUESTIONS })));
  return FRESH.filter(({ labels }, at) => {
    const { desk, flagged } = results[at].answers;
    return desk.choice === labels.desk && flagged.noul > 0.5 === labels.flagged;
  }).length;
}

test('it learns what the model cannot know, and reports that on rows it was not fitted on', async () => {
  expect(await rightAnswers(plain)).toBeLessThan(12);
  expect(await rightAnswers(kev)).toBe(24);
  for (const { before, ...report } of [taught.questions.desk, taught.questions.flagged]) {
    expect(before).toBeLessThan(0.75);
    expect(report).toMatchObject({ taught: true, rows: 60, after: expect.closeTo(1, 1) });
  }
});

test('the same examples give the same file, which holds none of their words', async () => {
  expect((await plain.teach(QUESTIONS, examples(60), { maxError: 0.1 })).json).toBe(taught.json);
  const stored = taught.json.replace(
    /"[\w+/=]{64,}"/g,
    (text) => text + Buffer.from(text, 'base64').toString('latin1'),
  );
  for (const word of [...Object.values(CODES), 'Kindly', 'marked']) expect(stored).not.toContain(word);
});

test('only a question that equals a taught one is taught, under any id and order of options', async () => {
  const [{ state }] = FRESH;
  const reversed = { ...DESK, criteria: { west: null, south: null, north: null } };
  const questions = { other: reversed, desk: { ...DESK, instructions: 'Which desk now?' }, flagged: FLAGGED };
  const { answers, warnings } = await kev.decide({ state, questions });
  expect(answers).toMatchObject({ other: { choice: 'south', taught: true }, flagged: { taught: true } });
  expect(answers.desk).toEqual((await plain.decide({ state, questions })).answers.desk);
  expect(warnings).toEqual([expect.stringMatching(/^question "desk" differs from the taught one/)]);
});

test('text unlike the examples is marked for review, and text like them is not', async () => {
  const marks = async (state) => (await kev.decide({ state, questions: { desk: DESK } })).answers.desk.review;
  expect(await marks('Photosynthesis converts light into chemical energy.')).toBe(true);
  expect((await Promise.all(FRESH.map(({ state }) => marks(state)))).filter(Boolean).length).toBeLessThan(8);
});

test('words are read beyond the window, in a language without spaces', async () => {
  const codes = { north: '北极熊', south: '企鹅群', west: '大草原' };
  const chinese = examples(48).map(({ labels: { desk } }, n) => ({
    state: `请查看第${n}号${codes[desk]}订单`,
    labels: { desk },
  }));
  await using own = await Kev.load({ ...STARTER, taught: await plain.teach({ desk: DESK }, chinese) });
  for (const [desk, code] of Object.entries(codes)) {
    const result = await own.decide(
      { state: `请查看第号${code}订单`, questions: { desk: DESK } },
      { overflow: 'truncate', maxTokens: 14 },
    );
    expect(result).toMatchObject({ answers: { desk: { choice: desk, taught: true } } });
    expect(result).not.toHaveProperty('truncated');
    expect(result).not.toHaveProperty('warnings');
  }
});

test('a question that the labels do not help stays untaught', async () => {
  const question = { type: 'choice', instructions: 'What is this about?', criteria: { football: null, cooking: null } };
  const known = ['The striker scored a goal', 'Simmer the sauce and add salt'].flatMap((text, at) =>
    [1, 2, 3, 4, 5].map((n) => ({ state: `${text} after ${n} minutes`, labels: { q: at ? 'cooking' : 'football' } })),
  );
  const result = await plain.teach({ q: question, desk: DESK }, known);
  expect(result.questions).toMatchObject({
    q: { taught: false, before: 1, reason: expect.stringContaining('did not improve') },
    desk: { taught: false, rows: 0, reason: expect.stringContaining('label at least') },
  });
});

describe('on another model', () => {
  const modelDir = twinModelDir('qwen2-e8');
  let onTwin: typeof taught;
  beforeAll(async () => {
    await using twin = await Kev.load({ modelDir, engine: 'portable' });
    onTwin = await twin.teach(QUESTIONS, examples(60));
  });

  test('the model is not run where it adds nothing, and still answers the other questions', async () => {
    expect(onTwin.questions.desk).toMatchObject({ taught: true, uses_model: false });
    const server = await serveHere({ model: { modelDir, taught: onTwin } });
    onTestFinished(server.close);
    const gate = holdModel(server);
    const [{ state }] = FRESH;
    expect((await server.post('', { state, questions: { desk: DESK } })).json.answers.desk).toMatchObject({
      choice: 'south',
      taught: true,
    });
    gate.open();
    const { answers } = (await server.post('', { state, questions: { a: DESK, b: { type: 'noul' }, c: DESK } })).json;
    expect(Object.entries(answers).map(([id, answer]) => [id, answer.taught])).toEqual([
      ['a', true],
      ['b', undefined],
      ['c', true],
    ]);
  });

  test('a file is tied to its model only if it uses that model', async () => {
    await using own = await Kev.load({ ...STARTER, taught: onTwin });
    expect(await rightAnswers(own)).toBe(24);
    await using twin = await Kev.load({ modelDir, engine: 'portable' });
    const fromFew = await twin.teach(QUESTIONS, examples(24));
    await expect(Kev.load({ ...STARTER, taught: fromFew })).rejects.toMatchObject(
      failure('invalid_taught_file', /taught on "qwen2.*not on "starter"/),
    );
  });
});

test.each([
  ['too few rows', examples(5), 'invalid_label', /5 different texts; label at least 8/],
  ['copies of one text', Array(20).fill(examples(1)[0]), 'invalid_label', /1 different text/],
  [
    'a single class',
    examples(30)
      .filter((_, n) => n % 3 === 0)
      .map(({ state }) => ({ state, labels: { desk: 'north' } })),
    'invalid_label',
    /only the label "north"/,
  ],
  [
    'a bad label',
    [...examples(3), { state: 'x', labels: { desk: 'east' } }],
    'invalid_label',
    /^in example 3, the label "east"/,
  ],
  ['an unknown question', [{ state: 'x', labels: { dsek: 'west' } }], 'invalid_label', /no question "dsek"/],
  ['no labels', ['text'], 'invalid_request', /^in example 0/],
  ['no list', 7, 'invalid_request', /not iterable/],
])('teaching from %s is refused', async (_, some, code, words) => {
  await expect(plain.teach(QUESTIONS, some)).rejects.toMatchObject(failure(code, words));
});

test('an abort stops the learning', async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, onLearning: () => stop.abort() };
  await expect(plain.teach(QUESTIONS, examples(12), options)).rejects.toMatchObject({ code: 'aborted' });
});

test.each([
  ['newer', (file) => Object.assign(file.taught, { version: 3 }), /version 3.*upgrade/],
  ['altered', (file) => Object.assign(file.taught.lessons[0].lesson, { threshold: 0 }), /damaged/],
  ['reworded', (file) => Object.assign(file.questions.desk, { instructions: 'Where?' }), /no longer asks "desk"/],
  ['never taught', (file) => delete file.taught, /never taught/],
  ['hollow', (file) => Object.assign(file, { taught: null }), /damaged/],
])('a file that is %s is refused', async (_, change, words) => {
  const file = JSON.parse(taught.json);
  change(file);
  await expect(Kev.load({ ...STARTER, taught: scratchFile('t.json', JSON.stringify(file)) })).rejects.toMatchObject(
    failure('invalid_taught_file', words),
  );
});

test('a file that an editor saved again still loads, and a cut one does not', async () => {
  const resaved = Buffer.from(
    `\ufeff${JSON.stringify(JSON.parse(taught.json), null, '\t').replaceAll('\n', '\r\n')}`,
    'utf16le',
  );
  await using own = await Kev.load({ ...STARTER, taught: scratchFile('t.json', resaved) });
  expect(await rightAnswers(own)).toBe(24);
  const cut = scratchFile('t.json', taught.json.slice(0, -2000));
  await expect(Kev.load({ ...STARTER, taught: cut })).rejects.toMatchObject({
    message: expect.stringMatching(/t\.json.*ends early/),
  });
});

test('two files may not teach one question differently', async () => {
  const other = await plain.teach(
    { desk: DESK },
    examples(30).map(({ state, labels: { desk } }) => ({ state, labels: { desk } })),
  );
  await expect(Kev.load({ ...STARTER, taught: [taught, other] })).rejects.toMatchObject(
    failure('invalid_option', /both teach "desk"/),
  );
});

test('a full disk leaves the earlier file whole, and nothing beside it', async () => {
  const path = scratchFile('t.json', 'earlier');
  const handle = await open(join(scratchDir(), 'any'), 'w');
  const full = Object.assign(new Error('no space'), { code: 'ENOSPC' });
  vi.spyOn(Object.getPrototypeOf(handle), 'sync').mockRejectedValueOnce(full);
  await handle.close();
  await expect(taught.save(path)).rejects.toMatchObject({ code: 'disk_full' });
  expect([readFileSync(path, 'utf8'), readdirSync(dirname(path))]).toEqual(['earlier', ['t.json']]);
  await taught.save(path);
  expect(readFileSync(path, 'utf8')).toBe(taught.json);
});

test('two questions with the same words are refused, since they would share one classifier', async () => {
  await expect(plain.teach({ desk: DESK, again: DESK }, [])).rejects.toMatchObject(
    failure('invalid_question_set', /"desk" and "again" ask the same/),
  );
});

test('with a limit on errors, a question with too few labels has every answer marked', async () => {
  const some = examples(30).map(({ state, labels: { desk } }) => ({ state, labels: { desk } }));
  await using own = await Kev.load({ ...STARTER, taught: await plain.teach(QUESTIONS, some, { maxError: 0.1 }) });
  const request = { state: FRESH[0].state, questions: { flagged: FLAGGED } };
  const { noul } = (await plain.decide(request)).answers.flagged;
  expect((await own.decide(request)).answers.flagged).toEqual({
    type: 'noul',
    noul: expect.closeTo(noul, 3),
    review: true,
  });
});

test('a state of another form than the examples gets a warning, in generate too', async () => {
  const items = [];
  for await (const item of kev.generate({ state: { id: 7, text: FRESH[0].state }, questions: { desk: DESK } }))
    items.push(item);
  expect(items).toMatchObject([{ warnings: [expect.stringMatching(/^this is not a plain text.*--column/)] }]);
});

test('it counts cut rows, reports progress, and is finished by close', async () => {
  const own = await Kev.load({ ...STARTER, maxTokens: 14 });
  const shares = [];
  const teaching = own.teach(QUESTIONS, examples(12), {
    onLearning: (id, share) => id === 'desk' && shares.push(share),
  });
  await own.close();
  expect((await teaching).questions.desk).toMatchObject({ rows: 12, truncated: 12 });
  expect([shares[0], shares.at(-1), shares.length > 3]).toEqual([0, 1, true]);
});

test('an abort does not wait for examples that have stalled', async () => {
  const stop = new AbortController();
  const stalled = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => stop.abort()) }) };
  await expect(plain.teach(QUESTIONS, stalled, { signal: stop.signal })).rejects.toMatchObject({ code: 'aborted' });
});

test('other protocols have the marks in headers, and a router sends a row for review to its fallback', async () => {
  const set = parseQuestionSet(
    JSON.stringify({ questions: QUESTIONS, route: { question: 'desk', fallback: -1 } }),
    'set',
  );
  const server = await serveAdapters({
    model: { modelDir: undefined, ...STARTER, taught },
    sets: serveSets(new Map([['desks', set]])),
  });
  onTestFinished(server.close);
  const stranger = 'Photosynthesis converts light into chemical energy.';
  const { headers } = await server.call('/v1/models/desks:predict', {
    instances: [stranger, { text: stranger, id: 1 }],
  });
  expect(headers).toMatchObject({
    'x-kev-review-rows': '0,1',
    'x-kev-taught': '["desk", "flagged"]',
    'x-kev-warnings': expect.stringContaining('not a plain text'),
  });
  expect((await server.call('/route', { strData: stranger })).json.data.ndarray).toEqual([[-1]]);
});
