import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TINY_PACKAGE } from '../support/fixtures.js';
import { largestDifference, TINY_CASES } from '../support/vectors.js';

const [LENGTH, OPTIONS, PAD] = [128, 32, 151643];

/** Built here from the vectors' rows, so that the contract does not lean on the encoder. */
function tensorsOf({ ids, decide_index, option_indexes }) {
  const oneHot = (lines, indexes) => {
    const data = new Float32Array(lines * LENGTH);
    for (const [line, index] of indexes.entries()) data[line * LENGTH + index] = 1;
    return { dtype: 'float32', shape: [1, lines, LENGTH], data };
  };
  const integers = (at) => ({
    dtype: 'int32',
    shape: [1, LENGTH],
    data: Int32Array.from({ length: LENGTH }, (_, index) => at(index)),
  });
  return {
    input_ids: integers((index) => ids[index] ?? PAD),
    attention_mask: integers((index) => Number(index < ids.length)),
    decide_map: oneHot(1, [decide_index]),
    option_map: oneHot(OPTIONS, option_indexes),
  };
}

const ROWS = TINY_CASES.flatMap(({ name, questions }) =>
  questions.filter(({ row }) => row).map(({ id, row, torch }) => ({ name: `${name}/${id}`, row, expected: torch.row })),
);

/** Every valid input that the contract runs on the tiny package. */
export async function contractInputs() {
  return ROWS.map(({ row }) => tensorsOf(row));
}

/** What every engine must do. */
export function describeEngineContract(name, openEngine, tolerance = 0.002) {
  function expectAnswer(outputs, { name, expected }) {
    const probabilities = [...outputs.probabilities.data.slice(0, expected.length)];
    expect(largestDifference(probabilities, expected), name).toBeLessThan(tolerance);
  }

  describe(`the engine contract: ${name}`, () => {
    const [first, , , , , second] = ROWS;
    let engine: Awaited<ReturnType<typeof openEngine>>;
    beforeAll(async () => {
      engine = await openEngine(TINY_PACKAGE);
    });
    afterAll(() => engine?.close());

    test('describes the package', () => {
      expect(engine.name).toBe(name);
      expect(engine.description.inputs).toEqual([
        { name: 'attention_mask', dtype: 'int32', shape: [1, 128] },
        { name: 'decide_map', dtype: 'float32', shape: [1, 1, 128] },
        { name: 'input_ids', dtype: 'int32', shape: [1, 128] },
        { name: 'option_map', dtype: 'float32', shape: [1, 32, 128] },
      ]);
      expect(engine.description.outputs.map((output) => output.name)).toEqual(['logits', 'probabilities']);
      expect(engine.description.metadata).toMatchObject({ length: '128', max_options: '32' });
    });

    test("gives PyTorch's probabilities for every row", async () => {
      expect(ROWS.length).toBeGreaterThan(100);
      for (const each of ROWS) expectAnswer(await engine.run(tensorsOf(each.row)), each);
    });

    test('gives dense float32 outputs, with spare options masked', async () => {
      const { logits, probabilities } = await engine.run(tensorsOf(first.row));
      for (const output of [logits, probabilities]) {
        expect(output).toMatchObject({ dtype: 'float32', shape: [1, 32] });
        expect(output.data).toBeInstanceOf(Float32Array);
      }
      expect([...logits.data.slice(first.expected.length)]).toEqual(Array(32 - first.expected.length).fill(-10000));
    });

    test('gives each of many overlapping calls its own answer, in order', async () => {
      const finished = [];
      await Promise.all(
        ROWS.slice(0, 40).map(async (each, index) => {
          const inputs = tensorsOf(each.row);
          expectAnswer(await engine.run(inputs), each);
          finished.push(index);
        }),
      );
      expect(finished).toEqual([...Array(40).keys()]);
    });

    test.each([
      ['a missing input', ({ decide_map: _, ...rest }) => rest, 'decide_map'],
      [
        'a wrong shape',
        (all) => ({ ...all, input_ids: { dtype: 'int32', shape: [1, 3], data: new Int32Array(3) } }),
        'input_ids',
      ],
      [
        'a wrong type',
        (all) => ({ ...all, input_ids: { dtype: 'float32', shape: [1, 128], data: new Float32Array(128) } }),
        'int32',
      ],
    ])('refuses %s and stays usable', async (_, damage, named) => {
      await expect(engine.run(damage(tensorsOf(first.row)))).rejects.toMatchObject({
        code: 'prediction_failed',
        message: expect.stringContaining(named),
      });
      expectAnswer(await engine.run(tensorsOf(first.row)), first);
    });

    test('finishes admitted calls on close, refuses later ones, and closes again', async () => {
      const own = await openEngine(TINY_PACKAGE);
      const admitted = [first, second].map(({ row }) => own.run(tensorsOf(row)));
      const closing = own.close();
      await expect(own.run(tensorsOf(first.row))).rejects.toMatchObject({ code: 'closed' });
      await Promise.all([closing, own.close()]);
      expectAnswer(await admitted[0], first);
      expectAnswer(await admitted[1], second);
    });
  });
}
