import { readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Kev } from '../../dist/index.js';
import { FIXTURES, readJsonLines, scratchDir, twinModelDir } from '../support/fixtures.js';
import { expectAnswers } from '../support/http.js';

test("a fast graph's recognition is used again, unless it is damaged or another package has taken the path", async () => {
  const [modelDir, cacheDir] = [twinModelDir('qwen2-e8'), scratchDir()];
  async function expectTwin(name) {
    const [first] = readJsonLines(join(FIXTURES, 'twins', name, 'expected.jsonl'));
    const kev = await Kev.load({ modelDir, cacheDir, engine: 'portable', package: 'twin.mlpackage' });
    const result = await kev.decide(JSON.parse(first.request_text)).finally(() => kev.close());
    expect(result.served_by.graph).toBe('fast');
    expectAnswers(result.answers, first);
    const files = readdirSync(join(cacheDir, 'translations/v1'));
    expect(files).toHaveLength(1);
    const path = join(cacheDir, 'translations/v1', files[0]);
    return { path, inode: statSync(path).ino };
  }
  const packagePath = join(modelDir, 'twin.mlpackage');
  const packageIn = (dir) =>
    join(
      dir,
      readdirSync(dir).find((name) => name.endsWith('.mlpackage')),
    );
  renameSync(packageIn(modelDir), packagePath);

  const saved = await expectTwin('qwen2-e8');
  expect(await expectTwin('qwen2-e8')).toEqual(saved);
  writeFileSync(saved.path, 'x'.repeat(100), { flag: 'r+' });
  expect(await expectTwin('qwen2-e8')).not.toEqual(saved);
  rmSync(packagePath, { recursive: true });
  renameSync(packageIn(twinModelDir('qwen3-fp16')), packagePath);
  await expectTwin('qwen3-fp16');
});
