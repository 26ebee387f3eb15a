// Public sets, laid out as tools/starter/README.md describes: a line is {"text": …, "label": …}.
import { readFileSync } from 'node:fs';

export function readRows(path) {
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export const labelsOf = (rows) => [...new Set(rows.map(({ label }) => label))].sort();
