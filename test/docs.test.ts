import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ERROR_CODES } from '../dist/core/errors.js';
import { ROOT } from './support/fixtures.js';

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const MANUAL = readdirSync(join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

test('the errors page lists exactly the error codes', () => {
  const listed = read('docs/errors.md')
    .match(/^\| `[^|]+/gm)
    .flatMap((cell) => cell.match(/\w+/g));
  expect(listed.sort()).toEqual([...ERROR_CODES].sort());
});

test('the README links every page', () => {
  expect(MANUAL.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

const FOLDER_NOTES = [
  'bench',
  'models/e5-small-v2',
  'models/language',
  'models/multilingual',
  'models/starter',
  'models/starter-1',
  'native',
  'src/engine/onnx',
  'test/native',
  'tools',
].map((folder) => `${folder}/README.md`);

test.each(['README.md', 'CHANGELOG.md', ...MANUAL, ...FOLDER_NOTES])('every link of %s leads somewhere', (page) => {
  const anchorsOf = (file) =>
    Array.from(read(file).matchAll(/^#+ (.+)$/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
