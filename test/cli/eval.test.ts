import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { predict } from '../../dist/index.js';
import { expectFailure, runCli } from '../support/cli.js';
import { scratchFile, twinCase, VERSION_1 } from '../support/files.js';
import { ROOT, scratchDir, twinModelDir } from '../support/fixtures.js';

const modelDir = twinModelDir('qwen2-e8');
const THREE = twinCase('three-types');
const { state, questions } = JSON.parse(THREE.request_text);
const [TEAM, , REPLY] = THREE.questions.map(({ whole }) => whole);
const TEAMS = Object.keys(questions.team.criteria);
const SET = ['--questions', scratchFile('set.json', JSON.stringify(questions))];
const EXAMPLE = [
  join(ROOT, 'examples/tickets.csv'),
  '--questions',
  join(ROOT, 'examples/triage.json'),
  '--column',
  'text',
];

const run = (command, args, options) =>
  runCli([command, '--engine', 'portable', '--model-dir', modelDir, ...args], options);
const reportOf = async (args) => JSON.parse((await run('eval', [...args, '--json'])).stdout);

function labelled(labels, text = state) {
  const asked = Object.entries(questions).map(([id, question]) => [id, { ...question, label: labels[id] }]);
  return JSON.stringify({ state: text, questions: Object.fromEntries(asked) });
}

test("Kev's format and an untidy CSV give the figures that PyTorch's probabilities imply", async () => {
  const best = TEAM.indexOf(Math.max(...TEAM));
  const [right, wrong] = [TEAMS[best], TEAMS[(best + 1) % TEAMS.length]];
  const lines = [
    { team: right, urgency: 0, reply: true },
    { team: wrong, urgency: 1, reply: true },
    { team: wrong, reply: false },
  ];
  const report = await reportOf([scratchFile('in.jsonl', lines.map((each) => labelled(each)).join('\n'))]);
  expect(report.questions).toMatchObject({
    team: {
      accuracy: 1 / 3,
      baseline: { label: wrong, accuracy: 2 / 3 },
      ece: expect.closeTo(Math.abs(TEAM[best] - 1 / 3), 2.5),
      confusions: [{ label: wrong, answer: right, rows: 2 }],
      automation: { threshold: null, share: 0 },
    },
    urgency: { scored: 2, unlabelled: 1 },
    reply: { brier: expect.closeTo((2 * REPLY[0] ** 2 + REPLY[1] ** 2) / 3, 2.5) },
  });

  const rows = [`${right.toUpperCase()};0;TRUE`, `${wrong};1;Yes`, `${wrong};;no`].map(
    (row) => `"${state}";${row}\r\n`,
  );
  const csv = scratchFile('in.csv', `\ufeffExport\r\n\r\nText;TEAM;Urgency;Gold\r\n${rows.join('')}`);
  const fromCsv = await reportOf([csv, ...SET, '--column', 'text', '--label', 'reply=gold']);
  const rounded = (value) => JSON.stringify(value, (_, item) => (typeof item === 'number' ? item.toFixed(3) : item));
  expect(JSON.parse(rounded(fromCsv))).toEqual(JSON.parse(rounded(report)));
});

test('cut rows, refused rows and bad labels are counted', async () => {
  const lines = [
    labelled({ reply: true }, 'hi'),
    labelled({ reply: true }, 'word '.repeat(200)),
    labelled({ reply: 'maybe' }),
  ];
  const args = [scratchFile('in.jsonl', lines.join('\n')), '--max-tokens', '100'];
  const { reply } = (await reportOf([...args, '--overflow', 'truncate'])).questions;
  expect(reply).toMatchObject({
    scored: 2,
    truncated: 1,
    review: 1,
    refused: 0,
    bad_labels: 1,
    coverage: [{ rows: 1 }],
  });
  const { status, stdout, stderr } = await run('eval', [...args, '--overflow', 'refuse']);
  expect(stdout).toMatch(/no label {2}bad label\n(.*\n)* +reply +1 .* 0 +1 +0 +1\n/);
  expect([status, stderr]).toEqual([3, expect.stringMatching(/line 2: state is.*\n.*line 3: the label "maybe"/)]);
});

test('a fitted temperature reaches batch and the library, and its threshold selects the rows it promised', async () => {
  const cwd = scratchDir();
  const { fit } = JSON.parse((await run('eval', [...EXAMPLE, '--json', '--fit'], { cwd })).stdout);
  const calibration = join(cwd, 'calibration.json');
  const report = await reportOf([...EXAMPLE, '--calibration', calibration, '--max-error', '60%']);
  expect(report.temperature).toBe(fit.temperature);
  const { team, unhappy } = report.questions;
  expect((team.log_loss + unhappy.log_loss) / 2).toBeLessThan(fit.held_out.before.log_loss);

  const { stdout } = await run('batch', [...EXAMPLE, '--calibration', calibration]);
  const yes = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).answers.unhappy.noul);
  const passed = yes.filter((share) => Math.max(share, 1 - share) >= unhappy.automation.threshold - 1e-9);
  expect(passed).toHaveLength(unhappy.automation.rows);

  const other = predict(twinModelDir('qwen3-w8'), THREE.request_text, { engine: 'portable', calibration });
  await expect(other).rejects.toMatchObject({
    code: 'invalid_calibration',
    message: expect.stringMatching(/was fitted for/),
  });
});

test('a version 1 calibration opens, and other files are refused', async () => {
  const decide = (calibration) => predict(modelDir, THREE.request_text, { engine: 'portable', calibration });
  // Its temperature is 2, which takes the square root of the odds.
  const [no, yes] = REPLY.map(Math.sqrt);
  expect((await decide(join(VERSION_1, 'calibration.json'))).answers.reply.noul).toBeCloseTo(yes / (no + yes), 3);
  await expect(decide(SET[1])).rejects.toThrow(/is not a calibration file/);
  await expect(decide(scratchFile('c.json', '{"version": 2}'))).rejects.toThrow(/upgrade/);
});

test("the page has both plots and no outside assets, and users' text stays text", async () => {
  const name = '<img src=x>\x1b[2J';
  const request = {
    state,
    questions: {
      [name]: { type: 'choice', criteria: { [name]: null, b: null }, label: name },
      level: { type: 'score', criteria: ['two\nlines'], label: 0 },
    },
  };
  const page = join(scratchDir(), 'report.html');
  const { stdout } = await run('eval', [scratchFile('in.jsonl', JSON.stringify(request)), '--report', page]);
  const html = readFileSync(page, 'utf8');
  expect(html).toMatch(/&#60;img src=x&#62;[\s\S]*Reliability plot[\s\S]*Coverage plot/);
  expect(html).toContain('two<br>lines');
  expect(html).not.toMatch(/<img|<script|<link|https?:|NaN/);
  expect(stdout).toContain('<img src=x>\\u001b[2J');
});

test("the terminal's report names levels, and says how many confusions it leaves out", async () => {
  const criteria = ['none', 'low', 'some', 'high', 'all', 'more'];
  // One state gets one answer, so five of the six labels are missed, and the last is the commonest.
  const lines = [0, 1, 2, 3, 4, 5, 5].map((label) =>
    JSON.stringify({ state, questions: { q: { type: 'score', criteria, label } } }),
  );
  const { stdout } = await run('eval', [scratchFile('in.jsonl', lines.join('\n'))]);
  expect(stdout).toContain('q does no better than always answering "more".');
  expect(stdout).toMatch(/question +label +answer +rows\n( +q +[a-z]+ +[a-z]+ +\d\n){3} +q has 2 more;/);
});

test('what cannot be measured is refused in one line', async () => {
  const levels = questions.urgency.criteria.length;
  const fromOne = scratchFile('in.csv', `text,team,urgency,reply\na,,1,\nb,,${levels},\n`);
  expectFailure(await run('eval', [fromOne, ...SET]), 'invalid_label', /seem to count from 1/);
  expectFailure(
    await run('eval', [scratchFile('in.jsonl', THREE.request_text)]),
    'invalid_label',
    /no row has a label/,
  );
  expectFailure(await run('eval', [fromOne, ...SET, '--report', fromOne]), 'invalid_option', /overwrite an input/);
  expectFailure(await run('eval', ['--fit', fromOne]), 'invalid_option', /--fit would write to/);
  expectFailure(await run('eval', [fromOne, '--max-error', '5']), 'invalid_option', /such as 5%/);
});
