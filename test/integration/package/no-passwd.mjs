// A preload that leaves the process with no passwd entry. Only root can do that for real.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';

const UNLISTED_USER = 54_321;

if (process.getuid() === 0) {
  process.setgid(UNLISTED_USER);
  process.setuid(UNLISTED_USER);
} else {
  os.homedir = () => process.env.HOME ?? os.userInfo();
  os.userInfo = () => {
    throw Object.assign(new Error('no passwd entry'), { code: 'ERR_SYSTEM_ERROR' });
  };
  syncBuiltinESMExports();
}
