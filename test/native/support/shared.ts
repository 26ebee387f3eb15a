import { join } from 'node:path';
import { ensureEntry } from '../../../dist/store/cache-entry.js';

/** A folder that is filled once per run, by whichever test file asks first. */
export async function sharedFolder(name, fill) {
  const entry = await ensureEntry({ path: join(process.env.KEV_TEST_ROOT, 'native', name), build: fill });
  return entry.path;
}
