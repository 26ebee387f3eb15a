import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Session } from '../../../dist/engine/onnx/session.js';
import { decoderGraph } from '../../../dist/families/kev/fast-graph/decoder-graph.js';
import { FastDecoder } from '../../../dist/families/kev/fast-graph/fast-decoder.js';
import { recogniseDecoder } from '../../../dist/families/kev/fast-graph/recognise.js';
import { recoverRopeBase } from '../../../dist/families/kev/fast-graph/rope.js';
import { StateCache } from '../../../dist/families/kev/fast-graph/state-cache.js';
import { Constants } from '../../../dist/mlpackage/constants.js';
import { readPackage } from '../../../dist/mlpackage/package.js';
import { FIXTURES, TINY_PACKAGE } from '../../support/fixtures.js';
import { holds } from '../../support/properties.js';
import { largestDifference } from '../../support/vectors.js';

const specOf = async (packagePath) => recogniseDecoder(new Constants(await readPackage({ packagePath })));

describe('the RoPE base', () => {
  test("is recovered exactly from the tiny package's fp16 table", async () => {
    expect(await specOf(TINY_PACKAGE)).toMatchObject({ ropeBase: 1e6, headSize: 8 });
  });

  function table(angleOf, pairs = 32) {
    const toHalf = (value) => {
      const unit = 2 ** Math.max(-24, Math.floor(Math.log2(Math.abs(value))) - 10);
      return Math.round(value / unit) * unit;
    };
    const of = (turn) =>
      Float32Array.from({ length: 128 * pairs }, (_, at) =>
        toHalf(turn(angleOf(Math.floor(at / pairs), (at % pairs) / pairs))),
      );
    return { cos: of(Math.cos), sin: of(Math.sin) };
  }

  test.each([1e4, 5e4, 123_000, 5e5, 1e6, 1e7])('of %d is recovered', (base) => {
    expect(
      recoverRopeBase(
        table((position, exponent) => position / base ** exponent),
        64,
      ),
    ).toBe(base);
  });

  test('is not guessed for scaled positions', () => {
    expect(
      recoverRopeBase(
        table((position, exponent) => position / 1e6 ** exponent / (exponent > 0.5 ? 1.01 : 1)),
        64,
      ),
    ).toBeUndefined();
  });
});

describe('passes', () => {
  let spec: Awaited<ReturnType<typeof specOf>>;
  let session: Session;
  beforeAll(async () => {
    spec = await specOf(join(FIXTURES, 'twins/qwen2-e8/qwen2_e8_L128_options32.mlpackage'));
    session = await Session.create(decoderGraph(spec, new Map()), { weights: 'packed', threads: 2 });
  });
  afterAll(() => session.release());

  const row = (stateTokens, ids) => ({
    stateTokens,
    branch: { ids: Int32Array.from(ids), optionEnds: [0, ids.length - 2] },
  });
  const tokens = (length, first = 1) => Int32Array.from({ length }, (_, index) => first + index);

  function observed(passTokens) {
    const passes = [];
    const run = (inputs) => {
      passes.push({ tokens: inputs.hidden.shape[0], reads: inputs.read.shape[0] });
      return session.run(inputs);
    };
    return { passes, decoder: new FastDecoder(spec, { run }, passTokens) };
  }

  test('however jobs are batched, split and cached, each row gets the logits that it gets alone', async () => {
    // Few distinct tokens make states that are prefixes of each other common.
    const job = fc
      .tuple(
        fc.array(fc.nat(1), { minLength: 1, maxLength: 9 }),
        fc.array(fc.tuple(fc.nat(), fc.array(fc.nat(700), { minLength: 3, maxLength: 9 })), { maxLength: 3 }),
      )
      .map(([state, rows]) => ({
        state: Int32Array.from(state),
        stateTokens: state.length,
        rows: rows.map(([kept, ids]) => row(1 + (kept % state.length), ids)),
      }));
    const rounds = fc.array(fc.array(job, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });
    await holds(
      fc.asyncProperty(rounds, fc.integer({ min: 1, max: 24 }), async (batches, passTokens) => {
        const { decoder } = observed(passTokens);
        for (const jobs of batches) {
          const logits = await decoder.run(jobs);
          for (const [index, { state, rows }] of jobs.entries()) {
            for (const [place, each] of rows.entries()) {
              const alone = { state: state.slice(0, each.stateTokens), stateTokens: each.stateTokens, rows: [each] };
              const [[expected]] = await observed(99).decoder.run([alone]);
              expect(largestDifference(logits[index][place], expected)).toBeLessThan(1e-4);
            }
          }
        }
      }),
      60,
    );
  });

  test('a state is computed once for all questions, in bounded passes, and not again while cached', async () => {
    const { decoder, passes } = observed(64);
    const job = { state: tokens(100), stateTokens: 100, rows: [row(100, tokens(10)), row(100, tokens(10, 50))] };
    await decoder.run([job]);
    expect(passes.splice(0)).toEqual([
      { tokens: 64, reads: 1 },
      { tokens: 56, reads: 6 },
    ]);
    await decoder.run([job]);
    expect(passes).toEqual([{ tokens: 20, reads: 6 }]);
  });

  test('a token beyond the vocabulary is named, and the decoder goes on', async () => {
    const { decoder } = observed(64);
    const job = (first) => ({ state: tokens(4), stateTokens: 4, rows: [row(4, tokens(3, first))] });
    await expect(decoder.run([job(9000)])).rejects.toThrow(/token 9000, but the package has 768/);
    expect(await decoder.run([job(5)])).toEqual(await observed(64).decoder.run([job(5)]));
  });
});

test.each([
  ['states', { bytes: 1e9, states: 3 }, 3],
  ['bytes', { bytes: 4 * 44, states: 99 }, 4],
  ['bytes, but keeps the last two rounds', { bytes: 1, states: 99 }, 2],
])('the state cache is bounded by %s', (_, limits, kept) => {
  const cache = new StateCache(10, limits);
  for (let id = 0; id < 8; id++) {
    cache.acquire(Int32Array.of(id)).append([new Float32Array(10)], 0, 1);
    cache.trim();
  }
  const isCached = [...Array(8).keys()].map((id) => cache.acquire(Int32Array.of(id)).done === 1);
  expect(isCached).toEqual([...Array(8 - kept).fill(false), ...Array(kept).fill(true)]);
});
