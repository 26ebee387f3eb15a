// Runs every code block of the README and the manual, but for those in not-run.ts.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../support/fixtures.js';
import { hasTool } from '../../support/tools.js';
import { onPath } from '../http/tools.js';
import { blocksOf, linesNotPrinted } from './blocks.js';
import { NOT_RUN } from './not-run.js';
import { newReader } from './reader.js';

const MANUAL = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...MANUAL.map((name) => `docs/${name}`)];

const isExempt = (page, { code }) => Object.keys(NOT_RUN[page] ?? {}).some((words) => code.includes(words));

test.each(Object.keys(NOT_RUN))('each exemption in %s names one block', (page) => {
  for (const words of Object.keys(NOT_RUN[page])) {
    expect(
      blocksOf(page).filter(({ code }) => code.includes(words)),
      words,
    ).toHaveLength(1);
  }
});

test('shown output must be printed, in its order, with the same words and close numbers', () => {
  const output = 'team  billing 0.998\nrows 120\nurgent no 0.12\n';
  expect(linesNotPrinted('team billing 1.00\nurgent no 0.12\n', output)).toEqual([]);
  for (const line of ['team billing 0.95', 'team account 0.998', 'rows 121']) {
    expect(linesNotPrinted(line, output)).toEqual([line]);
  }
  expect(linesNotPrinted('urgent no 0.12\nrows 120', output)).toEqual(['rows 120']);
});

if (hasTool(onPath('bash') && onPath('curl'), 'bash and curl')) {
  for (const page of PAGES) {
    const blocks = blocksOf(page).filter((block) => !isExempt(page, block));
    if (blocks.length === 0) continue;
    describe(page, () => {
      let reader: Awaited<ReturnType<typeof newReader>>;
      beforeAll(async () => {
        reader = await newReader();
      });
      afterAll(() => reader.leave());

      test.each(blocks)('the $language block at line $line', async (block) => {
        const output = await reader.run(block);
        // Rows and streams report a failure in their output, and go on.
        expect(output).not.toContain('"error":');
        expect(linesNotPrinted(block.shown ?? '', output), output).toEqual([]);
      });
    });
  }
}
