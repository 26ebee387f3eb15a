// Requests that hold far more than a model reads, in each field of each protocol.
import { createHash } from 'node:crypto';

const noise = (bytes) => createHash('shake256', { outputLength: bytes }).update('soak').digest();
const base64 = (characters) => noise(Math.floor(0.75 * characters)).toString('base64');
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const named = (count, make) => Object.fromEntries(times(count, make));
/** Each run is just under the limit on unbroken ones. */
const runs = (unit, count) => `${unit.repeat(60_000 / unit.length)} 1 `.repeat(count);
const chinese = (length) =>
  Array.from(noise(length), (byte, at) => String.fromCharCode(0x4e00 + 64 * byte + (at % 61)));
const nested = (count, depth = 31) => (depth === 1 ? Array(count).fill(1) : [nested(count, depth - 1)]);

const NOUL = { type: 'noul', instructions: 'Is it urgent?' };
const questions = { q: NOUL };
const ONE = '/v1/systemone';
const ask = (state, asked = questions, more = {}) => [ONE, { state, questions: asked, ...more }];
const choice = (criteria) => ({ q: { type: 'choice', criteria } });
const seldon = (message, tags = {}) => ['/predict', { ...message, meta: { tags: { ...tags, kev: { questions } } } }];
const tf = (instances, asked = questions) => [
  '/v1/models/kev-latest:predict',
  { instances, parameters: { questions: asked } },
];
const v2 = (data, more = {}) => {
  const inputs = [{ name: 'state', datatype: 'BYTES', shape: [data.length], data }];
  return ['/v2/models/kev-latest/infer', { inputs, parameters: { questions }, ...more }];
};

/** Each gives a path and a body, and may give how many clients send it and after how many milliseconds each leaves. */
export const COSTLY = {
  'state: base64': () => ask(base64(4e6)),
  'state: hex': () => ask(noise(2e6).toString('hex')),
  'state: digits': () => ask('7'.repeat(4e6)),
  'state: prose': () => ask('My parcel is late, again. '.repeat(150_000)),
  'state: Chinese': () =>
    ask(
      chinese(1.3e6)
        .join('')
        .replace(/.{50000}/g, '$&。'),
    ),
  'state: one letter': () => ask(runs('a', 66)),
  'state: spaces': () => ask(runs(' ', 66)),
  'state: line breaks': () => ask(runs('\n', 33)),
  'state: punctuation': () => ask(runs('=', 66)),
  'state: marks': () => ask(runs('\u0301\u0323', 33)),
  'state: dates': () => ask(`${'2025-08-02 '.repeat(360_000)}2025-08-03`),
  'state: nested lists': () => ask(nested(240_000)),
  'state: many keys': () => ask(named(240_000, (at) => [`k${at}`, at])),
  'state: one key': () => ask({ [base64(4e6)]: 1 }),
  'broken JSON': () => [ONE, JSON.stringify({ state: nested(240_000) }).slice(0, -1)],
  instructions: () => ask('Hi', { q: { type: 'noul', instructions: base64(4e6) } }),
  'instructions of few words': () => ask('Hi', { q: { type: 'noul', instructions: runs('ж', 33) } }),
  'many long questions': () =>
    ask(
      'Hi',
      named(128, (at) => [at, { ...NOUL, instructions: base64(30_000) }]),
    ),
  'many options': () => {
    const criteria = named(255, (at) => [at, null]);
    return [
      `${ONE}/tokens`,
      ask(
        'Hi',
        named(950, (at) => [at, choice(criteria).q]),
      )[1],
    ];
  },
  'many faulty questions': () =>
    ask(
      'Hi',
      named(120_000, (at) => [at, {}]),
    ),
  'option name': () => ask('Hi', choice({ [base64(4e6)]: null, b: null })),
  'option description': () => ask('Hi', choice({ a: base64(4e6), b: null })),
  id: () => ask('Hi', { [base64(4e6)]: NOUL }),
  'id in Chinese': () => ask('Hi', { [chinese(1.3e6).join('')]: NOUL }),
  'model name': () => ask('Hi', questions, { model: chinese(1.3e6).join('') }),
  'unknown fields': () =>
    ask(
      'Hi',
      questions,
      named(240_000, (at) => [`k${at}`, 1]),
    ),
  tokens: () => [`${ONE}/tokens`, ask(base64(4e6))[1]],
  permute: () => {
    const request = ask('Hi', choice(named(30, (at) => [at + 'ж'.repeat(60_000), null])))[1];
    return [`${ONE}/permute`, { request, question: 'q', n_perm: 64 }];
  },
  stream: () => [
    `${ONE}/stream`,
    [{ questions }, ...times(4, () => base64(2e6))].map((each) => JSON.stringify(each)).join('\n'),
  ],
  'V2: rows': () => v2(times(128, (at) => at + base64(30_000))),
  'V2: id': () => v2(['Hi'], { id: chinese(1.3e6).join('') }),
  'TF: id in 12 rows': () => tf(times(12, String), { ['a'.repeat(30_000)]: NOUL }),
  'TF: nested lists': () => tf([nested(240_000)]),
  'Seldon: tags': () =>
    seldon(
      { strData: 'Hi' },
      named(240_000, (at) => [`k${at}`, 1]),
    ),
  'Seldon: one tag': () => seldon({ strData: 'Hi' }, { one: named(240_000, (at) => [`k${at}`, 1]) }),
  'Seldon: legend': () => {
    const q = { type: 'score', probabilities: { 0: 1 }, legend: { 0: nested(240_000, 120) } };
    return ['/aggregate', [{ jsonData: { answers: { q } } }]];
  },
  'Clarifai: rows': () => {
    const inputs = times(128, (at) => ({ id: base64(15_000), data: { text: { raw: at + base64(15_000) } } }));
    return ['/v2/models/kev-latest/outputs', { inputs, model: { output_info: { params: { questions } } } }];
  },
  'OpenAI: name': () => ['/v1/decisions', { input: 'Hi', questions: [{ type: 'predicate', name: base64(2e6) }] }],
  'OpenLLM: prompt': () => ['/v1/generate', { prompt: base64(4e6), llm_config: { questions } }],
  'ten clients at once': () => [...ask(base64(3.8e6)), { clients: 10 }],
  'ten clients that leave': () => [...ask(base64(3.8e6)), { clients: 10, leaveMs: 60 }],
};
