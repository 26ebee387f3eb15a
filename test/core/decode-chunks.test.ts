import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChunkDecoder } from '../../dist/core/decode-text.js';
import { holds } from '../support/properties.js';

function inPieces(bytes, size) {
  const decoder = new ChunkDecoder();
  let text = '';
  for (let at = 0; at < bytes.length; at += size) text += decoder.push(bytes.subarray(at, at + size));
  return text + decoder.end();
}

test('Unicode text survives any cut between chunks', () => {
  const encoders = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(text, 'utf16le').swap16(),
  ];
  const texts = fc.string({ unit: 'binary' }).map((text) => `id,x${text}\ufeff\ufffd`);
  holds(
    fc.property(texts, fc.constantFrom(...encoders), fc.integer({ min: 1, max: 9 }), (text, encode, size) => {
      expect(inPieces(encode(text), size)).toBe(text);
    }),
  );
});

test.each([1, 2, 3, 100])('in chunks of %i, Windows-1252 is read and a mixture is refused with its line', (size) => {
  expect(inPieces(Buffer.from('plain\n\x93caf\xe9\x94 \x80 \xe9', 'latin1'), size)).toBe('plain\n“café” € é');
  const [utf8, legacy] = [Buffer.from('café\n'), Buffer.from('caf\xe9\n', 'latin1')];
  expect(() => inPieces(Buffer.concat([utf8, utf8, legacy]), size)).toThrow(/mixes UTF-8.*line 3/);
  expect(() => inPieces(Buffer.concat([legacy, utf8]), size)).toThrow(/mixes UTF-8.*line 1/);
});

test('a workbook is named as one', () => {
  expect(() => inPieces(Buffer.from('PK\x03\x04rest'), 3)).toThrow(/workbook.*save the sheet as CSV/);
});
