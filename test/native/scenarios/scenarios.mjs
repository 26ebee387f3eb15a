// What the addon must do, whatever the double throws at it. run.mjs supplies the arguments.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { listComputeDevices } from '../../../dist/backends/coreml-loading.js';
import { TOY_DESCRIPTION, TOY_ROWS, toyInputs, toyOutputs } from './toy-model.mjs';

const ROWS = Array.from({ length: TOY_ROWS }, (_, row) => row);
const SMALL_ROWS = ROWS.slice(0, -1);

const FAILURES = {
  error: /Something failed\. \(com\.apple\.CoreML 0\); caused by: injected error/,
  exception: /NSInvalidArgumentException: injected exception/,
  'cxx-exception': /injected C\+\+ exception/,
  silent: /it gave no reason/,
};

/** Compares by value, since two NaNs may differ in their bits. */
function assertOutputs(actual, row) {
  const plain = (tensors) =>
    Object.entries(tensors).map(([name, { dtype, shape, data }]) => [name, dtype, shape, data.constructor, [...data]]);
  assert.deepEqual(plain(actual), plain(toyOutputs(row)), `row ${row} has wrong outputs`);
}

function startWorker(packagePath, row) {
  return new Worker(new URL('worker.mjs', import.meta.url), { workerData: { packagePath, row }, execArgv: [] });
}

export const SCENARIOS = {
  async 'predicts through padded rows, in every element type'({ openEngine }) {
    const engine = await openEngine();
    for (const row of ROWS) assertOutputs(await engine.run(toyInputs(row)), row);
  },

  async 'gives each pass of a batch its own outputs'({ openEngine }) {
    const engine = await openEngine();
    const results = await Promise.all(ROWS.map((row) => engine.run(toyInputs(row))));
    for (const row of ROWS) assertOutputs(results[row], row);
  },

  async 'survives a batch that fails or is cut short'({ openEngine, inject }) {
    const engine = await openEngine();
    const faults = Object.entries(FAILURES).map(([kind, message]) => [`predict-${kind}`, message]);
    for (const [fault, message] of [...faults, ['short-batch', /did not answer every input/]]) {
      inject(fault);
      const calls = [0, 1].map((row) => engine.run(toyInputs(row)));
      await Promise.all(calls.map((call) => assert.rejects(call, { code: 'prediction_failed', message })));
    }
  },

  async 'reads outputs whose last axis is not contiguous'({ openEngine, inject }) {
    inject('column-major');
    assertOutputs(await (await openEngine()).run(toyInputs(1)), 1);
  },

  async 'describes the model, with or without metadata'({ openEngine, inject }) {
    assert.deepEqual((await openEngine()).description, TOY_DESCRIPTION);
    inject('nil-metadata');
    assert.deepEqual((await openEngine()).description, { ...TOY_DESCRIPTION, metadata: {} });
  },

  async 'copies inputs before it returns, also from views of shared memory'({ loadModel }) {
    const model = await loadModel();
    for (const predict of [
      (inputs) => model.predict(inputs),
      async (inputs) => (await model.predictBatch([inputs]))[0],
    ]) {
      const inputs = toyInputs(2);
      const view = new Int32Array(new SharedArrayBuffer(32), 8, 3);
      view.set(inputs.ids.data);
      const result = predict({ ...inputs, ids: { ...inputs.ids, data: view } });
      view.fill(0);
      inputs.cube.data.fill(0);
      assertOutputs(await result, 2);
    }
  },

  async "reports Core ML's own reason for refusing an input"({ loadModel }) {
    const model = await loadModel();
    const { ids, ...others } = toyInputs(0);
    await assert.rejects(model.predict(others), /caused by: Feature ids is required/);
    await assert.rejects(
      model.predict({ ...others, ids: { ...ids, shape: [1, 2], data: new Int32Array(2) } }),
      /caused by: MultiArray shape \(1 x 2\) does not match the shape \(1 x 3\)/,
    );
    await assert.rejects(
      model.predict({ ...others, ids: { ...ids, dtype: 'float32', data: new Float32Array(3) } }),
      /data type does not match/,
    );
  },

  async 'gets no answer for an input that differs from the recording by one bit'({ openEngine }) {
    const inputs = toyInputs(0);
    inputs.half.data[3] ^= 1;
    await assert.rejects((await openEngine()).run(inputs), /Nothing was recorded/);
  },

  async 'refuses malformed arguments before they reach Core ML'({ addon, loadModel }) {
    const model = await loadModel();
    const { ids } = toyInputs(0);
    const detached = new Int32Array(3);
    structuredClone(detached.buffer, { transfer: [detached.buffer] });
    const badShapes = [[1, 4], [-1, -3], [0], [1.5, 2], [Number.NaN], ['3'], 3, Array(40).fill(2 ** 30)];
    const badTensors = [
      ...badShapes.map((shape) => ({ ...ids, shape })),
      ...[[1, 2, 3], new Float32Array(3), new Int8Array(3), detached, undefined].map((data) => ({ ...ids, data })),
      { ...ids, dtype: 'unsupported', data: [] },
      null,
    ];
    for (const bad of badTensors) assert.throws(() => model.predict({ ids: bad }), /^TypeError: input "ids"/);
    assert.throws(() => model.predict(), TypeError);
    for (const bad of [toyInputs(0), [toyInputs(0), null]]) assert.throws(() => model.predictBatch(bad), TypeError);
    assert.throws(() => addon.load('/model.mlmodelc', 'gpu'), TypeError);
    for (const path of [1, '', 'a\0b']) assert.throws(() => addon.compile(path), TypeError);
  },

  async 'survives every kind of failure at every step'({ openEngine, inject }) {
    const failsWith = async (step, code, call) => {
      for (const [kind, message] of Object.entries(FAILURES)) {
        inject(`${step}-${kind}`);
        await assert.rejects(call, { name: 'KevError', code, message });
      }
      inject('');
    };
    await failsWith('compile', 'compile_failed', openEngine);
    await failsWith('load', 'load_failed', openEngine);
    const engine = await openEngine();
    await failsWith('predict', 'prediction_failed', () => engine.run(toyInputs(0)));
    assertOutputs(await engine.run(toyInputs(0)), 0);
  },

  async 'refuses results that are missing or cut short'({ openEngine, inject }) {
    const engine = await openEngine();
    const expected = {
      'array-error': /injected error/,
      'nil-outputs': /no tensor for output/,
      'short-buffer': /does not fit its shape/,
    };
    for (const [fault, message] of Object.entries(expected)) {
      inject(fault);
      await assert.rejects(engine.run(toyInputs(0)), { code: 'prediction_failed', message });
    }
  },

  async 'never overlaps calls to one model'({ loadModel, inject }) {
    const model = await loadModel();
    inject('linger');
    const results = await Promise.all(SMALL_ROWS.map((row) => model.predict(toyInputs(row))));
    for (const row of SMALL_ROWS) assertOutputs(results[row], row);
  },

  async 'lets a running prediction finish before it closes'({ loadModel, inject, held, release }) {
    const model = await loadModel();
    inject('predict-hold');
    const running = model.predict(toyInputs(3));
    await held();
    const closing = model.close();
    release();
    assertOutputs(await running, 3);
    await closing;
    await assert.rejects(model.predict(toyInputs(3)), /the model is closed/);
  },

  async 'leaves nothing behind after many predictions'({ openEngine, liveObjects, inject }) {
    inject('quiet');
    const engine = await openEngine();
    assert.ok(liveObjects() > 0, 'the double counts nothing');
    await Promise.all(Array.from({ length: 500 }, () => engine.run(toyInputs(0))));
  },

  async 'frees a model that is dropped without close, but not under a running job'(context) {
    const { addon, packagePath, inject, held, release, untilNothingIsAlive } = context;
    inject('predict-hold');
    const start = async () => (await addon.load(await addon.compile(packagePath), 'all')).predict(toyInputs(1));
    const running = start();
    await held();
    globalThis.gc();
    release();
    assertOutputs(await running, 1);
    await untilNothingIsAlive();
  },

  async 'lists the compute devices'({ inject }) {
    const expected = [{ kind: 'neural-engine', cores: 16 }, { kind: 'gpu' }, { kind: 'cpu' }];
    assert.deepEqual(await listComputeDevices(), expected);
    inject('devices-exception');
    await assert.rejects(listComputeDevices(), { code: 'engine_unavailable', message: FAILURES.exception });
  },

  async 'reports the compute plan, gaps included'({ openEngine }) {
    assert.deepEqual(await (await openEngine()).computePlan(), [
      { operator: 'const' },
      { operator: 'ios17.gather', device: 'cpu', cost: 0.25 },
      { operator: 'ios17.linear', device: 'neural-engine', cost: 0.25 },
      { operator: 'ios17.softmax', device: 'gpu' },
    ]);
  },

  async 'survives a compute plan that fails'({ openEngine, inject }) {
    const engine = await openEngine();
    const expected = {
      'plan-error': FAILURES.error,
      'plan-exception': FAILURES.exception,
      'plan-silent': FAILURES.silent,
      'structure-exception': /NSInternalInconsistencyException/,
      'nil-program': /not an ML Program/,
    };
    for (const [fault, message] of Object.entries(expected)) {
      inject(fault);
      await assert.rejects(engine.computePlan(), { code: 'load_failed', message });
    }
  },

  async 'works in four workers at once'({ packagePath }) {
    const runInWorker = async (row) => {
      const worker = startWorker(packagePath, row);
      const [[outputs]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
      assertOutputs(outputs, row);
    };
    await Promise.all([0, 1, 2, 3].map(runInWorker));
  },

  async 'survives a worker that is terminated in the middle of a prediction'({ packagePath, inject, held, release }) {
    inject('predict-hold');
    const worker = startWorker(packagePath, 0);
    await held();
    const terminated = worker.terminate();
    release();
    await terminated;
  },
};
