// Succeeds when npm's "prepare" has nothing to build: in a checkout, npm 10 runs it again at every `npx kev-serve`.
import { existsSync } from 'node:fs';

const BUILT = ['dist/cli/main.js', 'dist/playground/main.js'];

process.exitCode = process.env.npm_command === 'exec' && BUILT.every(existsSync) ? 0 : 1;
