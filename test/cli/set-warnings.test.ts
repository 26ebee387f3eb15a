import { expect, test } from 'vitest';
import { runCli } from '../support/cli.js';
import { scratchFile } from '../support/files.js';
import { twinModelDir } from '../support/fixtures.js';

test("a question set's repeated id and unknown field are each said once", async () => {
  const set = scratchFile('set.json', '{"q": {"type": "noul"}, "q": {"type": "noul", "question": "Spam?"}}');
  const args = ['batch', '-', '--questions', set, '--model-dir', twinModelDir('qwen2-e8'), '--engine', 'portable'];
  const { status, stderr } = await runCli(args, { input: 'a\nb\n' });
  expect(status).toBe(0);
  expect(stderr.match(/warning: .*/g)).toEqual([
    expect.stringContaining('questions.q is given more than once'),
    expect.stringContaining('questions.q.question is not a known field'),
  ]);
});
