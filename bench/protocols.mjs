// What each adapter, with HTTP, adds to a call of 32 rows.
// node bench/protocols.mjs [--rounds 11] [--model-dir DIR] [--request-log FILE]
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { parseArgs } from 'node:util';
import { serveSets } from '../dist/core/named-sets.js';
import { parseQuestionSet } from '../dist/core/question-set.js';
import { adaptersNamed } from '../dist/http/protocols/adapters.js';
import { PROTOCOL_NAMES } from '../dist/http/protocols/names.js';
import { decideRows } from '../dist/http/rows/decide-rows.js';
import { startServer } from '../dist/http/server.js';
import { interleave, milliseconds, percent, printMachine, printTable } from './support/measure.mjs';
import { freshWords } from './support/requests.mjs';

const ROWS = 32;
const STATE_TOKENS = 20;
const text = { type: 'string' };
const { values } = parseArgs({
  options: { rounds: { ...text, default: '11' }, 'model-dir': text, 'request-log': text },
});
const setJson = readFileSync(new URL('../examples/triage.json', import.meta.url), 'utf8');
const sets = serveSets(new Map([['triage', parseQuestionSet(setJson, 'triage')]]));
const { questions } = JSON.parse(setJson);

// The server is in this process, so that the call with no adapter runs on the same loaded model.
let model;
function takeModel(exchange) {
  model = exchange.model;
  return { type: 'text/plain', body: '' };
}
const server = await startServer({
  host: '127.0.0.1',
  port: 0,
  model: { modelDir: values['model-dir'] },
  protocols: [...adaptersNamed(PROTOCOL_NAMES), { routes: [{ method: 'POST', path: '/model', handle: takeModel }] }],
  sets,
  requestLog: values['request-log'],
  log: () => undefined,
});
await server.ready;
const agent = new Agent({ keepAlive: true });

function post(path, body, headers = {}) {
  return new Promise((resolve, reject) => {
    const onResponse = async (response) => {
      const reply = Buffer.concat(await response.toArray());
      if (response.statusCode !== 200) throw new Error(`${path}: ${response.statusCode} ${reply}`);
    };
    request(server.url + path, { method: 'POST', agent, headers }, (response) => resolve(onResponse(response)))
      .on('error', reject)
      .end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
}
await post('/model', {});

const V2 = '/v2/models/triage/infer';
const state = { name: 'state', shape: [ROWS, 1], datatype: 'BYTES' };

function postBinary(texts) {
  const bytes = Buffer.concat(
    texts.flatMap((each) => [Buffer.from(Uint32Array.of(each.length).buffer), Buffer.from(each)]),
  );
  const inputs = [{ ...state, parameters: { binary_data_size: bytes.length } }];
  const json = Buffer.from(JSON.stringify({ inputs, parameters: { binary_data_output: true } }));
  return post(V2, Buffer.concat([json, bytes]), { 'inference-header-content-length': json.length });
}

function sharedCall(texts) {
  const job = {
    config: { questions: sets.usual.questions },
    rows: texts.map((each) => ({ state: JSON.stringify(each) })),
  };
  return decideRows(model, job, { signal: new AbortController().signal });
}

const eachAlone = (call) => (texts) => Promise.all(texts.map(call));

/** The first of each group is what the others are measured against. */
const GROUPS = {
  [`One call of ${ROWS} rows`]: {
    'no adapter, no HTTP': sharedCall,
    'v2, JSON': (data) => post(V2, { inputs: [{ ...state, data }] }),
    'v2, binary': postBinary,
    tf: (instances) => post('/v1/models/triage:predict', { instances }),
    seldon: (texts) => post('/predict', { data: { ndarray: texts.map((each) => [each]) } }),
    clarifai: (texts) =>
      post('/v2/models/triage/outputs', { inputs: texts.map((raw) => ({ data: { text: { raw } } })) }),
  },
  [`${ROWS} calls at once, for protocols with one row a call`]: {
    'System One': eachAlone((each) => post('/v1/systemone', { state: each, questions })),
    openllm: eachAlone((prompt) => post('/v1/generate', { prompt })),
    openai: eachAlone((input) => post('/v1/decisions', { model: 'triage', input })),
  },
};

printMachine();
console.log(`${model.info.served_by.model}, examples/triage.json, medians of ${values.rounds} rounds\n`);
for (const [title, calls] of Object.entries(GROUPS)) {
  const timed = Object.entries(calls).map(([name, call]) => [
    name,
    () => {
      const texts = Array.from({ length: ROWS }, () => freshWords(STATE_TOKENS));
      return milliseconds(() => call(texts));
    },
  ]);
  const medians = Object.entries(await interleave(Object.fromEntries(timed), Number(values.rounds)));
  const rows = medians.map(([name, ms], place) => [name, ms.toFixed(1), place ? percent(ms / medians[0][1] - 1) : '']);
  printTable([title, 'ms', 'Adds'], rows);
}
agent.destroy();
await server.close();
