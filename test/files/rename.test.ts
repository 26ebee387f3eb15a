import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runNode } from '../support/cli.js';
import { scratchFile } from '../support/files.js';

test('a file is saved though another program holds it for a moment', async () => {
  const path = scratchFile('labels.csv', 'earlier');
  const script = `
    import fs from 'node:fs';
    const [rename, refusals] = [fs.rename, ['EPERM', 'EBUSY', 'EACCES']];
    fs.rename = (from, to, done) =>
      refusals.length > 0 ? done(Object.assign(new Error('held'), { code: refusals.pop() })) : rename(from, to, done);
    const { saveWhole } = await import('./dist/files/user-files.js');
    await saveWhole(${JSON.stringify(path)}, 'later');
    console.log(refusals.length);`;
  expect(await runNode(['--input-type=module', '-e', script])).toEqual({ status: 0, stdout: '0\n', stderr: '' });
  expect(readFileSync(path, 'utf8')).toBe('later');
});
