// Preloaded with --import. Makes kev-serve's own code see macOS, while its libraries go on loading Linux binaries.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';

const realPlatform = process.platform;

Object.defineProperty(process, 'platform', {
  get() {
    const caller = new Error().stack.split('\n')[2] ?? '';
    return caller.includes('/dist/') && !caller.includes('/node_modules/') ? 'darwin' : realPlatform;
  },
});
os.release = () => process.env.FAKE_MAC_DARWIN ?? '23.5.0';
syncBuiltinESMExports();
