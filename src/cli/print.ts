import { openStdout } from './output.js';

/** Writes to standard output, for commands that never load Core ML into their own process. */
export async function print(text: string): Promise<void> {
  await (await openStdout({ engine: 'portable' }))(text);
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value, undefined, 2)}\n`);
}
