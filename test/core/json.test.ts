import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../dist/core/json/parse.js';
import { stringifyRequest } from '../../dist/core/json/stringify.js';
import { toPlain } from '../../dist/core/json/value.js';
import { writeJson } from '../../dist/core/json/write.js';
import { holds } from '../support/properties.js';

const documents = fc.json({ stringUnit: 'binary' });
const failure = (code, message = /./) => expect.objectContaining({ code, message: expect.stringMatching(message) });

describe('parseJson', () => {
  test('agrees with JSON.parse', () => {
    holds(fc.property(documents, (text) => void expect(toPlain(parseJson(text))).toEqual(JSON.parse(text))));
  });

  test('accepts a mutated document exactly when JSON.parse does, and else gives a place inside it', () => {
    const piece = fc.constantFrom(...'{}[]",:\\/ \n\t\r\0\v\u00a0\u2028-+.eE01utfn\'', '', '//', 'NaN', '\\u12');
    holds(
      fc.property(fc.json(), fc.nat(), piece, fc.nat(1), (original, place, inserted, removed) => {
        const at = place % (original.length + 1);
        const text = original.slice(0, at) + inserted + original.slice(at + removed);
        let expected: unknown;
        try {
          expected = JSON.parse(text);
        } catch {
          expect(() => parseJson(text)).toThrow(
            failure('invalid_json', /^invalid JSON at line [12], column \d+: [^\n]+$/),
          );
          return;
        }
        expect(toPlain(parseJson(text))).toEqual(expected);
      }),
      5000,
    );
  });

  test('reads back what writeJson wrote, which is ASCII', () => {
    holds(
      fc.property(documents, fc.constantFrom(undefined, 2), (text, indent) => {
        const written = writeJson(parseJson(text), indent);
        expect(written).toMatch(/^[\n -~]*$/);
        expect(parseJson(written)).toEqual(parseJson(text));
      }),
    );
  });

  test('keeps key order, number spelling and __proto__', () => {
    const text = '{"b": 1.0, "10": 12345678901234567890, "2": 1E2, "__proto__": -0}';
    expect(writeJson(parseJson(text))).toBe(text);
  });

  test.each([
    ['{\n  "a": 1,\n  "b": ]\n}', /line 3, column 8/],
    ['{\r\n  "a": 1,\r\n}', /line [23], column \d+.*trailing comma/],
    ['{"a": “b”}', /line 1, column 7.*straight double quotes/],
    ['{"a": 1 // one\n}', /line 1, column 9.*no comments/],
    ['{"a": "two\nlines"}', /line 1, column 11.*\\n/],
    ['{"a": 1}\n{"a": 2}', /line 2, column 1.*one JSON object/],
    ['{"a": [1, 2', /line 1, column \d+.*ends early/],
    [String.raw`["\\\u00e9", "C:\Users"]`, /column 17: unexpected escape '\\U'/],
    [' \n', /empty/],
  ])('explains %j', (text, words) => {
    expect(() => parseJson(text)).toThrow(failure('invalid_json', words));
  });

  test('refuses depth and size by name', () => {
    expect(() => parseJson('['.repeat(20_000) + ']'.repeat(20_000))).toThrow(failure('limit_exceeded', /128 levels/));
    expect(() => parseJson(`[${'1,'.repeat(250_000)}1]`)).toThrow(failure('limit_exceeded', /250,000 values/));
    expect(parseJson(`"${'[,'.repeat(300_000)}"`)).toHaveLength(600_000);
  });
});

describe('stringifyRequest', () => {
  test('agrees with JSON.stringify on plain data', () => {
    holds(fc.property(fc.jsonValue(), (value) => void expect(stringifyRequest(value)).toBe(JSON.stringify(value))));
  });

  test('keeps Maps, bigints, dates and options without a description', () => {
    const state = { order: new Map([['10', 1n << 64n]]).set('2', 0n), at: new Date(0), absent: undefined };
    expect(stringifyRequest({ state, questions: { q: { criteria: { bare: undefined } } } })).toBe(
      '{"state":{"order":{"10":18446744073709551616,"2":0},"at":"1970-01-01T00:00:00.000Z"},' +
        '"questions":{"q":{"criteria":{"bare":null}}}}',
    );
  });

  const circular = [];
  circular.push(circular);
  test.each([
    [Number.NaN, /state\.value is NaN/],
    [() => 1, /state\.value is a function/],
    [new Set([1]), /state\.value is an instance of Set/],
    [Promise.resolve('text'), /state\.value is an instance of Promise/],
    [circular, /state\.value\[0\] is a circular reference/],
  ])('refuses what JSON cannot hold, case %#', (value, words) => {
    expect(() => stringifyRequest({ state: { value } })).toThrow(failure('invalid_request', words));
  });
});
