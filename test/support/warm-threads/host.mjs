// A thread of pool.mjs. It runs a worker's script as often as it is asked to, each time after the last has unloaded.
import { once } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { pathToFileURL } from 'node:url';
import threads from 'node:worker_threads';

const port = threads.parentPort;

for (let run = 0; ; run++) {
  const [{ script, workerData, env }] = await once(port, 'message');
  threads.workerData = workerData;
  syncBuiltinESMExports();
  process.env = env;
  // The query makes Node run the script again, while all that it imports stays loaded.
  await import(`${pathToFileURL(script)}?${run}`);
  await new Promise((resolve) => port.on('message', (call) => call.method === 'unload' && resolve()));
  port.removeAllListeners('message');
  process.removeAllListeners('exit');
}
