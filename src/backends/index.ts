import { KevError } from '../core/errors.js';
import type { EngineName, LoadOptions } from '../core/options.js';
import type { Backend, BackendOptions } from './backend.js';

export function chooseEngine(engine: LoadOptions['engine']): EngineName {
  if (engine === 'coreml' || engine === 'portable') return engine;
  return process.platform === 'darwin' ? 'coreml' : 'portable';
}

/** Each engine's code is loaded only when it is chosen. */
export async function openBackend(engine: EngineName, options: BackendOptions): Promise<Backend> {
  if (engine === 'portable') return (await import('./portable.js')).portableBackend(options);
  if (options.precision === 'int8') {
    const message = 'precision int8 is for the portable engine; leave it out, or add --engine portable';
    throw new KevError('invalid_option', message);
  }
  return (await import('./coreml.js')).coreMLBackend(options);
}
