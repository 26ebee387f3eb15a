import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openInput } from '../../dist/formats/open-input.js';
import { readLabels } from '../../dist/formats/row-labels.js';
import { tableFile } from '../../dist/formats/table-line.js';
import { tableFormat } from '../../dist/jobs/batch/formats.js';
import { holds } from '../support/properties.js';
import { setWith } from './support.js';

// Whatever kev-serve writes, it reads back with the same meaning.

const PIECES = [...'\'"=+-@,;|#\t\n\\[]{}: é😀012', 'a', 'A', 'none', 'N/A', '\\N', 'true', ': ', '1.0', 'text', '```'];
const awkward = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(''));
const name = awkward.filter((text) => text.trim() !== '');
const names = fc.uniqueArray(name, { minLength: 2, maxLength: 4 });
const style = fc.record({ extension: fc.constantFrom('csv', 'tsv'), hasMark: fc.boolean() });

async function readBack(extension, text, options) {
  const input = await openInput({ name: `t.${extension}`, bytes: Buffer.from(text) }, options, () => {});
  const rows = [];
  for await (const row of input.rows) rows.push(row);
  return rows;
}

/** A table of results in which row `r` gives question `q` the option `tops[r][q]`. */
function results(set, texts, tops, { extension, hasMark }) {
  const format = tableFormat({ header: ['text'], set, delimiter: extension === 'csv' ? ',' : '\t', hasMark });
  const records = texts.map((text, row) => {
    const answer = (question, at) => ({
      ...question,
      probabilities: question.keys.map((_, place) => +(place === tops[row][at])),
    });
    return format.opening({ cells: [text] }) + format.closing({ questions: set.rendered.map(answer), warnings: [] });
  });
  return format.preamble + records.join('');
}

test('cells', () =>
  holds(
    fc.asyncProperty(
      fc.array(fc.tuple(name, awkward), { minLength: 1 }),
      style,
      async (cells, { extension, hasMark }) => {
        const text = tableFile(`t.${extension}`, [['body', 'note'], ...cells], hasMark);
        const rows = await readBack(extension, text, { set: setWith(), columns: ['body'] });
        expect(rows.map((row) => row.cells)).toEqual(cells);
      },
    ),
  ));

test('options and levels', () =>
  holds(
    fc.asyncProperty(
      names,
      fc.oneof(names, fc.constant(['1', '2', '3'])),
      name,
      fc.nat(),
      style,
      async (options, levels, text, pick, written) => {
        const criteria = Object.fromEntries(options.map((option) => [option, null]));
        const set = setWith({
          questions: {
            '@a': { type: 'choice', criteria },
            b: { type: 'score', criteria: levels },
            c: { type: 'noul' },
          },
        });
        const tops = set.rendered.map(({ keys }) => pick % keys.length);
        const labels = new Map(set.rendered.map(({ id }) => [id, `${id}.answer`]));
        const [row] = await readBack(written.extension, results(set, [text], [tops], written), { set, labels });
        const { state, labelled } = readLabels(row, { set });
        expect([state, labelled.map(({ label }) => label)]).toEqual([text.trim(), tops]);
      },
    ),
  ));

test('tags', () =>
  holds(
    fc.asyncProperty(names, fc.nat(), style, async (tags, bits, written) => {
      const set = setWith({ tags: true, questions: Object.fromEntries(tags.map((tag) => [tag, { type: 'noul' }])) });
      const tops = set.rendered.map((_, at) => (bits >> at) & 1);
      const labels = new Map([['tags', 'tags.answer']]);
      const [row] = await readBack(written.extension, results(set, ['Hi'], [tops], written), { set, labels });
      expect(readLabels(row, { set }).labelled.map(({ label }) => label)).toEqual(tops);
    }),
  ));

test('rows of JSON, which a table repeats in one cell', () =>
  holds(
    fc.asyncProperty(name, fc.boolean(), async (text, isObject) => {
      const set = setWith();
      const input = JSON.stringify(isObject ? { id: 1, body: `Hi ${text}` } : `Hi ${text}`);
      const table = tableFile(
        't.csv',
        [
          ['line', 'input', 'kev.label'],
          ['1', input, 'true'],
        ],
        false,
      );
      const [row] = await readBack('csv', table, { set, labels: new Map([['ok', 'kev.label']]) });
      expect(readLabels(row, { set })).toMatchObject({ state: `Hi ${text}`, labelled: [{ label: 1 }] });
    }),
    100,
  ));
