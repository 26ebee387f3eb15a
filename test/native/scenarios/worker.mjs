import { parentPort, workerData } from 'node:worker_threads';
import { openCoreMLEngine } from '../../../dist/backends/coreml-loading.js';
import { toyInputs } from './toy-model.mjs';

const engine = await openCoreMLEngine({ packagePath: workerData.packagePath, units: 'all' });
parentPort.postMessage(await engine.run(toyInputs(workerData.row)));
await engine.close();
