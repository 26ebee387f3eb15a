// Succeeds when npm's "prepare" has nothing to build: in a checkout, npm 10 runs it again at every `npx kev-serve`.
import { existsSync } from 'node:fs';

process.exitCode = process.env.npm_command === 'exec' && existsSync('dist/cli/main.js') ? 0 : 1;
