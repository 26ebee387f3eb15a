import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../../dist/core/json/parse.js';
import { checkRequest } from '../../../dist/core/request-schema.js';
import { PythonRandom } from '../../../dist/http/protocols/system-one/python-random.js';
import { request } from '../../../dist/http/protocols/system-one/schemas.js';
import { FIXTURES, readJsonLines } from '../../support/fixtures.js';

test("shuffles as Python's random.Random does", () => {
  for (const { seed, orders } of readJsonLines(join(FIXTURES, 'http/shuffles.jsonl'))) {
    const random = new PythonRandom(BigInt(seed));
    expect(orders.map((order) => random.shuffled([...order.keys()]))).toEqual(orders);
  }
});

test('the published request schema accepts what the server accepts', () => {
  const any = fc.jsonValue({ maxDepth: 1 });
  const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 6 }, any);
  const names = fc.constantFrom('a', 'b', 'true');
  const criteria = fc.oneof(fc.dictionary(names, any), fc.array(any, { maxLength: 2 }));
  const type = fc.constantFrom('noul', 'choice', 'score');
  const question = fc.record(
    { type: mostly(type), instructions: any, criteria: mostly(criteria) },
    { requiredKeys: ['type'] },
  );
  const questions = fc.dictionary(names, mostly(question), { maxKeys: 2 });
  const body = fc.record(
    { state: any, model: mostly(fc.string()), questions: mostly(questions) },
    { requiredKeys: [] },
  );
  const verdicts = new Set();
  const property = fc.property(body, (value) => {
    const text = JSON.stringify(value);
    const { success } = request.safeParse(JSON.parse(text));
    verdicts.add(success);
    const check = expect(() => checkRequest(parseJson(text)));
    if (success) check.not.toThrow();
    else check.toThrow(expect.objectContaining({ code: 'invalid_request' }));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect(verdicts.size).toBe(2);
});
