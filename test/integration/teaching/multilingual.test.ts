import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../../support/cli.js';
import { scratchFile } from '../../support/files.js';
import { scratchDir } from '../../support/fixtures.js';

// It downloads the multilingual model.

const TEXTS = {
  a: ['Die Rechnung ist zu hoch', 'Me cobraron dos veces', 'Je veux un remboursement', 'Верните мне деньги'],
  b: ['Das Paket ist nicht da', 'El repartidor no vino', 'Mon colis est en retard', 'Где моя посылка'],
};
const lines = Object.entries(TEXTS).flatMap(([label, texts]) =>
  texts.flatMap((text) => ['.', '!', '?'].map((mark) => `${text}${mark},${label}\n`)),
);
const SHEET = scratchFile('labels.csv', `text,label\n${lines.join('')}`);
const teach = (out, ...flags) => runCli(['teach', SHEET, 'Which?', '--choice', 'a,b', '--out', out, ...flags]);

test.each(['--model', '--embedder'])(
  'a file taught with %s multilingual answers with no further flag',
  async (flag) => {
    const out = join(scratchDir(), 't.json');
    expect(await teach(out, flag, 'multilingual')).toMatchObject({
      status: 0,
      stderr: expect.not.stringContaining('warning'),
    });
    expect(JSON.parse(readFileSync(out, 'utf8')).taught.embedder.id).toBe('multilingual');
    const { stdout } = await runCli(['batch', '--questions', out], {
      input: '荷物がまだ届きません。\n請求額が高すぎます。\n',
    });
    expect(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).answers.q.choice),
    ).toEqual(['b', 'a']);
  },
);

test('on the English embedder, teach names the model that the rows need', async () => {
  const { stderr } = await teach(join(scratchDir(), 't.json'));
  expect(stderr).toMatch(/warning: many rows are not in English.*--model multilingual/);
});
