import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FIXTURES, readJsonLines, scratchDir } from './fixtures.js';

/** Files as the first release wrote them. They must keep opening: never edit them. */
export const VERSION_1 = join(FIXTURES, 'formats/v1');

/** Requests with PyTorch's probabilities for the qwen2-e8 twin. */
export const TWIN_CASES = readJsonLines(join(FIXTURES, 'twins/qwen2-e8/expected.jsonl'));
export const twinCase = (wanted) => TWIN_CASES.find(({ name }) => name === wanted);

/** Writes a file in a new scratch folder, and returns its path. */
export function scratchFile(name, content) {
  const path = join(scratchDir(), name);
  writeFileSync(path, content);
  return path;
}
