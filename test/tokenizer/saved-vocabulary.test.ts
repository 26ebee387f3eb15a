import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lookUp, tableOf } from '../../dist/tokenizer/string-table.js';
import { Tokenizer } from '../../dist/tokenizer/tokenizer.js';
import { FIXTURES, scratchDir } from '../support/fixtures.js';
import { holds } from '../support/properties.js';
import { plainTokenizer, STARTER_TOKENIZER } from '../support/tokenizers.js';

// Qwen's own vocabulary is saved in every test that loads the tiny Kev 0.5B.

const TEXT = 'The "parcel" \\ is nine days late, and 漢字 <|fim_prefix|> never came.';
const definitionIn = (folder) => JSON.parse(readFileSync(join(folder, 'tokenizer.json'), 'utf8'));

/** Padded, so that it counts as large. */
function write(folder, definition) {
  writeFileSync(join(folder, 'tokenizer.json'), JSON.stringify(definition).padEnd(2 ** 20));
  return plainTokenizer(folder)(TEXT);
}

test('a saved vocabulary is used again, unless it is damaged or its file has changed', async () => {
  const [folder, cacheDir] = [scratchDir(), scratchDir()];
  const encode = async (cache = cacheDir) => (await Tokenizer.load(folder, 'transformers', cache)).encode(TEXT);
  const definition = definitionIn(join(FIXTURES, 'twins/tokenizer'));
  const expected = write(folder, definition);
  expect(await encode()).toEqual(expected);
  const path = join(cacheDir, 'translations/v1', readdirSync(join(cacheDir, 'translations/v1'))[0]);
  const { ino } = statSync(path);
  expect([await encode(), statSync(path).ino]).toEqual([expected, ino]);

  writeFileSync(path, readFileSync(path).fill(0, 5000));
  expect(await encode()).toEqual(expected);
  // No folder can be made inside a file.
  expect(await encode(path)).toEqual(expected);

  for (const kept of [20, 0]) {
    definition.model.merges.length = kept;
    const withFewerMerges = write(folder, definition);
    expect(withFewerMerges).not.toEqual(expected);
    expect(await encode()).toEqual(withFewerMerges);
  }
});

test('a large tokenizer of another kind keeps its tokens', async () => {
  const [folder, cacheDir] = [scratchDir(), scratchDir()];
  const expected = write(folder, definitionIn(STARTER_TOKENIZER));
  for (const _ of ['first', 'second'])
    expect((await Tokenizer.load(folder, 'bare', cacheDir)).encode(TEXT)).toEqual(expected);
});

test('a table finds what its Map finds', () => {
  const key = fc.string({ unit: fc.constantFrom('a', 'b', 'Ġ', '\ud83d'), maxLength: 4 });
  holds(
    fc.property(fc.array(fc.tuple(key, fc.nat())), fc.array(key), (entries, others) => {
      const map = new Map(entries);
      const table = tableOf(map);
      for (const each of [...map.keys(), ...others]) expect(lookUp(table, each)).toBe(map.get(each));
    }),
  );
});
