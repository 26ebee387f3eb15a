import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the run one scratch folder, and keeps it out of the user's own cache. */
export default function setup() {
  const root = mkdtempSync(join(tmpdir(), 'kev-test-'));
  process.env.KEV_TEST_ROOT = root;
  process.env.KEV_CACHE_DIR = join(root, 'cache');
  // Some tests call onnxruntime directly, past the code that turns this off.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  return () => rmSync(root, { recursive: true, force: true });
}
