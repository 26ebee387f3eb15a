// Fills models/e5-small-v2 from the publisher's files, with the code that builds any other embedder.
// Usage: node tools/encoders/bundle-e5.mjs SNAPSHOT_FOLDER INT8_GRAPHS_FOLDER
import { mkdir, rm } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { buildEncoder } from '../../dist/embedders/bert/build.js';

const [snapshot, graphs] = process.argv.slice(2).map((path) => resolve(path));
const folder = 'models/e5-small-v2';
await rm(`${folder}/encoder.mlpackage`, { recursive: true, force: true });
await mkdir(folder, { recursive: true });
await buildEncoder({ repo: 'intfloat/e5-small-v2', commit: basename(snapshot), snapshot, folder, graphs });
