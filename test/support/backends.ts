import { openBackend } from '../../dist/backends/index.js';

/** Opens a program as it was exported, the way that a family does. */
export async function openProgram(engine, program, units = 'cpu') {
  const ignore = () => undefined;
  const cacheDir = process.env.KEV_CACHE_DIR;
  const options = {
    units,
    cacheDir,
    precision: 'fp32',
    graph: 'faithful',
    threads: 2,
    onPhase: ignore,
    notify: ignore,
  };
  return (await openBackend(engine, options)).open(program);
}
