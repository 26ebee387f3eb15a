import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChunkDecoder, decodeText } from '../../dist/core/decode-text.js';
import { holds } from '../support/properties.js';

const PROSE = 'I think that the order is in the system, and that there is nothing for the rest of them to do.\n';

function inPieces(bytes, size) {
  const decoder = new ChunkDecoder();
  let text = '';
  for (let at = 0; at < bytes.length; at += size) text += decoder.decode(bytes.subarray(at, at + size), true);
  return text + decoder.decode(Buffer.alloc(0), false);
}

// chardet alone takes English with one curly quote for Windows-1252.
test('UTF-8 is never misread, however few or late its other characters are, and wherever its chunks end', () => {
  const other = fc.oneof(
    fc.constantFrom('’', 'é', '👍', '\x1b[31m', '返金'.repeat(500)),
    fc.string({ unit: 'grapheme' }),
  );
  const part = fc.tuple(fc.nat(40), other).map(([lines, text]) => PROSE.repeat(lines) + text);
  holds(
    fc.property(fc.array(part, { maxLength: 3 }), fc.integer({ min: 1, max: 5000 }), (parts, size) => {
      const text = parts.join('');
      expect(decodeText(Buffer.from(text))).toEqual({ text });
      expect(inPieces(Buffer.from(text), size)).toBe(text);
    }),
    100,
  );
});

test.each([4, 7, 100])('in chunks of %i, marked Unicode and unmarked UTF-16 are read', (size) => {
  const text = 'id,text,team\n1,Посылка 😀\n';
  const wide = (each) => Buffer.from(each, 'utf16le');
  for (const bytes of [
    Buffer.from(`\ufeff${text}`),
    wide(`\ufeff${text}`),
    wide(`\ufeff${text}`).swap16(),
    wide(text),
    wide(text).swap16(),
  ]) {
    expect(inPieces(bytes, size)).toBe(text);
  }
});

test('each whole line is given as soon as it comes', () => {
  const decoder = new ChunkDecoder();
  for (const line of ['a\n', 'it’s\n', 'é\n']) expect(decoder.decode(Buffer.from(line), true)).toBe(line);
});

test('a code page is found though its first sign comes late', () => {
  const start = PROSE.repeat(2000);
  const bytes = Buffer.from(`${start}I don\x92t want the caf\xe9 for \x805\n`, 'latin1');
  expect(inPieces(bytes, 2 ** 16)).toBe(`${start}I don’t want the café for €5\n`);
  expect(decodeText(bytes).assumed).toBe('windows-1252');
});

test('UTF-8 that turns into something else is refused, and so is UTF-32', () => {
  const mixed = Buffer.concat([Buffer.from(`café\n${PROSE.repeat(30)}`), Buffer.from('caf\xe9\n', 'latin1')]);
  expect(() => decodeText(mixed)).toThrow(/not valid utf-8 throughout/);
  expect(() => decodeText(Buffer.from('fffe00006800000069000000', 'hex'))).toThrow(/utf-32le; save it as UTF-8/);
});
