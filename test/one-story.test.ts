// Every way in tells the same story: a review mark, a cut and a warning each reach it, and only when they apply.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { serveSets } from '../dist/core/named-sets.js';
import { parseQuestionSet } from '../dist/core/question-set.js';
import { HostedKev, PRELOAD_PATH, serveRenderers } from '../dist/electron/index.js';
import { connect } from '../dist/electron/renderer.js';
import { Kev } from '../dist/index.js';
import { BrowserWindow, ipcMain } from './electron/double/index.mjs';
import { beMainProcess } from './electron/support.js';
import { runCli } from './support/cli.js';
import { scratchFile } from './support/files.js';
import { readJsonLines } from './support/fixtures.js';
import { jsonLines } from './support/http.js';
import { sittingAt, tableIn } from './support/label.js';
import { connectMcp, setsFolder } from './support/mcp.js';
import { serveAdapters, WIRES } from './support/protocols.js';
import './support/warm-threads/pool.mjs';

beMainProcess();

const questions = { refund: { type: 'noul', instructions: 'Is the customer asking for a refund?' } };
const SET = scratchFile('set.json', JSON.stringify({ questions }));
const LOG = scratchFile('requests.jsonl', '');
const OPTIONS = {
  model: 'starter',
  engine: 'portable',
  maxTokens: 100,
  overflow: 'truncate',
  onNotice: () => undefined,
};
const FLAGS = ['--model', 'starter', '--engine', 'portable', '--max-tokens', '100', '--overflow', 'truncate'];

const CASES = [
  { name: 'a plain text', text: 'Please refund my money.', story: [] },
  { name: 'a text that is cut', text: 'The parcel came late and wet. '.repeat(30).trim(), story: ['review', 'cut'] },
  {
    name: 'a text that the model cannot read',
    text: 'Sie haben unsere Karte zweimal belastet. Bitte erstatten Sie uns die zweite Zahlung.',
    story: ['review', 'warning'],
  },
];

/** The warning counts only if it names its remedy. */
function told(review, cut, warnings) {
  const warning = /--model multilingual/.test(String(warnings));
  return Object.entries({ review, cut, warning }).flatMap(([name, isSaid]) => (isSaid ? name : []));
}
const inResult = ({ answers, truncated, warnings }) => told(answers.refund.review, truncated, warnings);
const inNotices = ({ stderr }, review = /: review: /.test(stderr)) =>
  told(review, /was truncated/.test(stderr), stderr);

let kev: Kev;
let hosted: HostedKev;
let server: Awaited<ReturnType<typeof serveAdapters>>;
let mcp: Awaited<ReturnType<typeof connectMcp>>;

beforeAll(async () => {
  const sets = serveSets(new Map([['triage', parseQuestionSet(JSON.stringify({ questions }), 'triage')]]));
  [kev, hosted, server, mcp] = await Promise.all([
    Kev.load(OPTIONS),
    HostedKev.load(OPTIONS),
    serveAdapters({ sets, model: { ...OPTIONS, modelDir: undefined }, requestLog: LOG }),
    connectMcp([...FLAGS, '--sets', setsFolder({ triage: { questions } })]),
  ]);
  const page = 'app://main/index.html';
  serveRenderers(ipcMain, hosted, { pages: [page] });
  const window = new BrowserWindow({ webPreferences: { preload: PRELOAD_PATH } });
  window.loadURL(page);
  vi.stubGlobal('kevBridge', window.globals.kevBridge);
});
afterAll(() => Promise.all([kev.close(), hosted.close(), server.close(), mcp.client.close()]));

const command = (args, input) => runCli([...args, ...FLAGS], { input });
const remote = (args, input) => runCli([...args, '--overflow', 'truncate', '--server', server.url], { input });
const post = (route, state) => server.post(route, { state, questions });
const tool = async (name, given) => (await mcp.call(name, given)).structuredContent;

async function first(items) {
  for await (const item of items) return item;
}

/** Where each protocol's body has them. */
const IN_BODY = {
  v2: ({ parameters }) => told(parameters.review_rows, parameters.truncated_rows, parameters.warnings),
  tf: ({ predictions: [answers], truncated_rows, warnings }) => told(answers.refund.review, truncated_rows, warnings),
  seldon: ({ meta: { tags } }) => told(tags.kev_review_rows, tags.kev_truncated_rows, tags.kev_warnings),
  clarifai: ({ outputs: [{ data }] }) => inResult(data.metadata),
  openllm: ({ responses: [answers], configuration, warnings }) => inResult({ answers, ...configuration, warnings }),
  openai: ({ answers: [refund], ...rest }) => inResult({ ...rest, answers: { refund } }),
};

const WAYS = {
  'kev.decide': async (state) => inResult(await kev.decide({ state, questions })),
  'kev.stream': async (state) => inResult(await first(kev.stream([state], questions))),
  async 'kev.generate'(state) {
    const { answer, truncated, warnings } = await first(kev.generate({ state, questions }));
    return told(answer.review, truncated, warnings);
  },
  '--request-json': async (state) =>
    inResult(JSON.parse((await command(['--request-json', '-'], JSON.stringify({ state, questions }))).stdout)),
  async 'batch, as a table'(state) {
    const { stdout } = await command(['batch', scratchFile('in.txt', state), '--questions', SET, '--format', 'csv']);
    const [row] = tableIn(stdout);
    return told(row['refund.review'] === 'true', row['kev.truncated'] === 'true', row['kev.warnings']);
  },
  'batch, as JSON': async (state) =>
    inResult(JSON.parse((await command(['batch', scratchFile('in.txt', state), '--questions', SET])).stdout)),
  async ask(state) {
    const outcome = await command(['ask', '--questions', SET], state);
    return inNotices(outcome, / review$/m.test(outcome.stdout));
  },
  'ask -q': async (state) => inNotices(await remote(['ask', '-q', '--questions', SET], state)),
  'ask --json': async (state) =>
    inResult(JSON.parse((await remote(['ask', '--json', '--questions', SET], state)).stdout)),
  grep: async (state) => inNotices(await command(['grep', '--questions', SET], state)),
  'grep --server': async (state) => inNotices(await remote(['grep', '-v', '--questions', SET], state)),
  "MCP's decide": async (state) => inResult(await tool('decide', { state, questions })),
  "MCP's decide_many": async (state) =>
    inResult((await tool('decide_many', { states: [state], questions })).results[0]),
  "MCP's tool for a set": async (state) => inResult(await tool('triage', { state })),
  "System One, which the page's Ask view shows": async (state) => inResult((await post('', state)).json),
  '/separate': async (state) => inResult((await post('/separate', state)).json),
  async '/generate'(state) {
    const [{ answer }, { truncated, warnings }] = jsonLines((await post('/generate', state)).text);
    return told(answer.review, truncated, warnings);
  },
  '/stream': async (state) =>
    inResult(JSON.parse((await server.post('/stream', `${JSON.stringify({ questions })}\n"${state}"\n`)).text)),
  async '/permute'(state) {
    const team = { type: 'choice', instructions: 'Which team?', criteria: { billing: null, delivery: null } };
    const body = { request: { state, questions: { team } }, question: 'team', n_perm: 2 };
    const { review, truncated, warnings } = (await server.post('/permute', body)).json;
    return told(review, truncated, warnings);
  },
  async 'the request log'(state) {
    await post('', state);
    const lineOf = () => readJsonLines(LOG).find(({ request }) => request.instance === state);
    return inResult((await vi.waitUntil(lineOf, { timeout: 60_000 })).response);
  },
  "Electron's main process": async (state) => inResult(await hosted.decide({ state, questions })),
  "Electron's stream": async (state) => inResult(await first(hosted.stream([state], questions))),
  "Electron's pages": async (state) => inResult(await connect().decide({ state, questions })),
};

describe.each(CASES)('$name', ({ text, story }) => {
  test.each(Object.keys(WAYS))('through %s', async (way) => {
    expect(await WAYS[way](text)).toEqual(story);
  });

  test.each(Object.keys(WIRES))("in %s's body and headers", async (protocol) => {
    const { path, body } = WIRES[protocol];
    const { json, headers } = await server.call(path, body([text]));
    expect(IN_BODY[protocol](json)).toEqual(story);
    expect(told(headers['x-kev-review-rows'], headers['x-kev-truncated-rows'], headers['x-kev-warnings'])).toEqual(
      story,
    );
  });
});

test("the page's rows, which all need a person until it has labels, show a cut and a warning", async () => {
  const { act } = sittingAt(server.url, 'story');
  await act('file?name=inbox.csv', `text\n${CASES.map(({ text }) => `${text}\n`).join('')}`);
  await act('setup', { questions: { json: JSON.stringify(questions), keys: [], areTags: false } });
  const rows = tableIn(await act('download', { which: 'answers' }));
  expect(
    rows.map((row) => told(row['refund.review'] === 'true', /too long/.test(row['kev.warning']), row['kev.warning'])),
  ).toEqual(CASES.map(({ story }) => [...new Set(['review', ...story])]));
});

test('grep counts the lines that the model cannot read', async () => {
  const [plain, , foreign] = CASES.map(({ text }) => `${text}\n`);
  const { stderr } = await remote(['grep', '--questions', SET], foreign + plain + foreign);
  expect(stderr).toMatch(/2 of 3 texts are mostly not in English.*--model multilingual/);
});
