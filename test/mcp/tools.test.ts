import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { serveSets } from '../../dist/core/named-sets.js';
import { parseQuestionSet } from '../../dist/core/question-set.js';
import { toolsFor } from '../../dist/mcp/tools.js';
import { ROOT } from '../support/fixtures.js';
import { connectMcp, expectToolError, setsFolder } from '../support/mcp.js';
import { REFERENCE } from '../support/starter.js';
import { largestDifference, probabilitiesOf } from '../support/vectors.js';

const TRIAGE = JSON.parse(readFileSync(join(ROOT, 'examples/triage.json'), 'utf8'));
const questions = { team: TRIAGE.questions.team };
const [CHARGED, LOST] = ['I was charged twice, please refund me.', 'My parcel is lost and the tracking has stopped.'];
const LONG = `${CHARGED} ${'We went for a walk in the park. '.repeat(20)}`;

let mcp: Awaited<ReturnType<typeof connectMcp>>;
const resultOf = async (...call) => (await mcp.call(...call)).structuredContent;

beforeAll(async () => {
  const sets = setsFolder({
    triage: TRIAGE,
    'Café rows.v2': { questions, columns: ['subject', 'body'], temperature: 9 },
  });
  mcp = await connectMcp(['--sets', sets, '--max-tokens', '128', '--precision', 'fp32']);
});
afterAll(() => mcp.client.close());

describe('the list of tools', () => {
  it('has two, and one for each set, all read-only and with the warning', () => {
    expect(mcp.tools.map(({ name }) => name)).toEqual(['decide', 'decide_many', 'Cafe_rows_v2', 'triage']);
    for (const { annotations, description } of mcp.tools) {
      expect(annotations).toMatchObject({ readOnlyHint: true, openWorldHint: false });
      expect(description).toContain('not a safety guardrail');
      expect(description.length).toBeLessThanOrEqual(1024);
    }
    expect(JSON.stringify(mcp.tools)).not.toMatch(/\$ref|oneOf|allOf/);
  });

  it('says what a set asks and reads', () => {
    const [, , rows, triage] = mcp.tools;
    expect(triage.description).toMatch(/^Sorts the support tickets.*\n.*"billing".*Which team.*\n.*unhappy\?\n/);
    expect(triage.inputSchema.required).toEqual(['state']);
    expect(rows.inputSchema.properties.state.required).toEqual(['subject', 'body']);
  });

  it('teaches by an example that is answered without a warning', async () => {
    const example = JSON.parse(/\{.*\}/.exec(mcp.tools[0].inputSchema.properties.questions.description)[0]);
    const result = await resultOf('decide', { state: CHARGED, questions: example });
    expect(result.answers.team.choice).toBe('billing');
    expect(result.answers.refund.noul).toBeGreaterThan(0.8);
    expect(result.warnings).toBeUndefined();
  });

  it('gives every set a name of its own that a host can put a prefix on, whatever the other sets', () => {
    const long = 'which-team-should-handle-each-incoming-customer-support-ticket';
    const names = ['a_b', 'a b', 'a.b', 'decide', '分类', '退款', `${long}-uk`, `${long}-us`];
    const set = parseQuestionSet(JSON.stringify(questions), 'a set');
    const toolsOf = (some) => [...toolsFor(serveSets(new Map(some.map((name) => [name, set]))), 'scan').values()];
    const tools = toolsOf(names).map(({ definition }) => definition);
    expect(tools.slice(2).map(({ title }) => title)).toEqual(names);
    expect(tools.slice(0, 3).map(({ name }) => name)).toEqual(['decide', 'decide_many', 'a_b']);
    for (const { name } of tools) expect(`mcp__kev-serve__${name}`).toMatch(/^[\w-]{17,64}$/);
    expect(toolsOf(names.slice(-1)).at(-1).definition.name).toBe(tools.at(-1).name);
  });
});

describe('what hosts do to a call changes no answer', () => {
  const record = { subject: 'Kettle', body: LOST, note: CHARGED };
  const refund = { type: 'noul', instructions: 'Is the customer asking for a refund?' };
  const team = { type: 'choice', criteria: { billing: null, delivery: null } };
  const asked = (question, rest = {}) => ({ state: CHARGED, questions: { q: question }, ...rest });
  const text = JSON.stringify;

  it.each([
    ["a set's record as JSON text", 'Cafe_rows_v2', { state: record }, { state: text(record) }],
    ['a state as JSON text', 'decide', { state: record, questions }, { state: text(record, null, 2), questions }],
    ['states as JSON texts', 'decide_many', { states: [record], questions }, { states: [text(record)], questions }],
    ['a question as JSON text', 'decide', asked(team), asked(text(team))],
    ['options as JSON text', 'decide', asked(team), asked({ ...team, criteria: text(team.criteria) })],
    ['options as a list', 'decide', asked(team), asked({ ...team, criteria: ['billing', 'delivery'] })],
    ['empty instructions', 'decide', asked(team), asked({ ...team, instructions: '' })],
    ...['', [], {}, null, '[]', 'null'].map((empty) => [
      `${text(empty)} in every optional field`,
      'decide',
      asked(refund),
      asked({ ...refund, criteria: empty }, { overflow: empty, reason: empty }),
    ]),
  ])('%s', async (_, tool, plain, changed) => {
    const wanted = await resultOf(tool, plain);
    expect(wanted).toHaveProperty('served_by');
    expect(await resultOf(tool, changed)).toEqual(wanted);
  });

  it('but a record whose JSON text is broken is refused', async () => {
    expectToolError(await mcp.call('Cafe_rows_v2', { state: "{'body': 'Hi'}" }), 'invalid_json', /text of state/);
  });

  it('and a text that only starts with a brace is a text', async () => {
    expect(await resultOf('Cafe_rows_v2', { state: '{name}, my parcel is lost.' })).toHaveProperty('answers');
  });
});

describe('decide', () => {
  it("gives PyTorch's probabilities, as structured content and as text", async () => {
    const [{ request_text, questions: expected }] = REFERENCE;
    const { structuredContent, content } = await mcp.call('decide', JSON.parse(request_text));
    const answers = Object.values(structuredContent.answers);
    for (const [at, { probabilities }] of expected.entries()) {
      expect(largestDifference(probabilitiesOf(answers[at]), probabilities)).toBeLessThan(0.001);
    }
    expect(structuredContent.served_by.model).toBe('starter');
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  });

  it('refuses a long state, with a remedy that works', async () => {
    expectToolError(
      await mcp.call('decide', { state: LONG, questions, overflow: 'refuse' }),
      'state_too_long',
      /overflow.*"truncate"/,
    );
    expect(await resultOf('decide', { state: LONG, questions, overflow: 'truncate' })).toHaveProperty(
      'truncated',
      true,
    );
  });

  it('scans a long state, alone or among many', async () => {
    const state = `${'We went for a walk in the park. '.repeat(20)}${CHARGED}`;
    const refund = { type: 'noul', instructions: 'Is the customer asking for a refund?' };
    const asked = { questions: { refund }, overflow: 'scan' };
    const { results } = await resultOf('decide_many', { states: [state], ...asked });
    for (const { answers } of [await resultOf('decide', { state, ...asked }), results[0]]) {
      expect(answers.refund.noul).toBeGreaterThan(0.5);
      expect(answers.refund.evidence.text).toContain(CHARGED);
    }
  });

  it('warns of misspelt fields', async () => {
    const asked = { team: { ...questions.team, instruction: 'Which?' } };
    expect((await resultOf('decide', { state: LOST, questions: asked, overflw: 'truncate' })).warnings).toEqual([
      expect.stringMatching(/^overflw is not a known field.*did you mean "overflow"/),
      expect.stringMatching(/^questions.team.instruction .*did you mean "instructions"/),
    ]);
  });

  it('takes questions as JSON text, and null for overflow, as some hosts send them', async () => {
    const result = await resultOf('decide', { state: LOST, questions: JSON.stringify(questions), overflow: null });
    expect(result.chosen).toBe('delivery');
    expectToolError(await mcp.call('decide', { state: LOST, questions: '{"a"' }), 'invalid_json', /text of questions/);
  });

  it.each([
    [undefined, /state is missing/],
    [{ text: LOST, questions }, /state is missing.*\nwarning: text .*did you mean "state"/],
    [{ state: LOST, questions: 'Is it spam?' }, /questions must be an object of named questions/],
    [{ state: LOST, questions: { a: { type: 'boolean' } } }, /questions.a.type must be "noul", "choice" or "score"/],
    [{ state: LOST, questions, overflow: 'cut' }, /overflow must be one of .*"truncate"/],
  ])('names the fault in %j', async (given, words) => {
    expectToolError(await mcp.call('decide', given), 'invalid_request', words);
  });

  it('names the tools when it is asked for another', async () => {
    await expect(mcp.call('constructor', {})).rejects.toThrow(/no tool "constructor"; use "decide", "decide_many"/);
  });
});

describe('decide_many', () => {
  it('answers in order, past a state that fails, and reports progress', async () => {
    const progress = [];
    const states = [CHARGED, LONG, { body: LOST }, '请问我的包裹在哪里，已经等了两个星期了'];
    const onprogress = (each) => progress.push(each);
    const result = await resultOf('decide_many', { states, questions, overflow: 'refuse', extra: 1 }, { onprogress });
    expect(result).toMatchObject({ failed: 1, warnings: [expect.stringMatching(/^extra is not a known/)] });
    expect(result.results).toEqual([
      { index: 0, answers: { team: expect.objectContaining({ choice: 'billing' }) } },
      { index: 1, error: { code: 'state_too_long', message: expect.stringContaining('overflow') } },
      { index: 2, answers: { team: expect.objectContaining({ choice: 'delivery' }) } },
      { index: 3, answers: expect.anything(), warnings: [expect.stringContaining('English')] },
    ]);
    expect(progress[0]).toMatchObject({ progress: 1, total: 4 });
  });

  it('marks a state that was cut', async () => {
    const { results } = await resultOf('decide_many', { states: [LONG, LOST], questions, overflow: 'truncate' });
    expect(results.map(({ truncated }) => truncated)).toEqual([true, undefined]);
  });

  const wide = { [`q${'x'.repeat(4000)}`]: questions.team };
  it.each([
    ['one text', { states: LOST, questions }, 'invalid_request', /states must be an array/],
    ['1,001 states', { states: Array(1001).fill(''), questions }, 'limit_exceeded', /limit of 1,000; split/],
    ['too large a result', { states: Array(1000).fill(''), questions: wide }, 'limit_exceeded', /3 MiB/],
    [
      'a question that fits no state',
      { states: [LOST, LOST], questions: { a: { type: 'noul', instructions: LONG } } },
      'branch_too_long',
      /shorten its instructions/,
    ],
  ])('refuses %s once', async (_, given, code, words) => {
    expectToolError(await mcp.call('decide_many', given), code, words);
  });
});

describe("a set's tool", () => {
  it('needs only a state', async () => {
    const result = await resultOf('triage', { state: LOST });
    expect(result.answers.team.choice).toBe('delivery');
    expect(result).toEqual(await resultOf('decide', { state: LOST, questions: TRIAGE.questions }));
  });

  it("reads the set's columns at its temperature, and says what it leaves out", async () => {
    const plain = await resultOf('decide', { state: { subject: 'Help', body: LOST }, questions });
    const result = await resultOf('Cafe_rows_v2', { state: { note: CHARGED, body: LOST, subject: 'Help' } });
    const softened = plain.probabilities.map((probability) => probability ** (1 / 9));
    const total = softened.reduce((a, b) => a + b);
    for (const [at, share] of softened.entries()) expect(result.probabilities[at]).toBeCloseTo(share / total, 5);
    expect(result.warnings).toEqual([expect.stringMatching(/^state.note is not a known field/)]);
    expectToolError(
      await mcp.call('Cafe_rows_v2', { state: { body: LOST } }),
      'invalid_request',
      /no column "subject"/,
    );
  });
});
