import type { Protocol } from '../protocol.js';
import { clarifai } from './clarifai/protocol.js';
import { openAi } from './openai/protocol.js';
import { openLlm } from './openllm/protocol.js';
import { seldon } from './seldon/protocol.js';
import { tf } from './tf/protocol.js';
import { v2 } from './v2/protocol.js';

export function adaptersNamed(names: readonly string[]): Protocol[] {
  return [v2, tf, seldon, clarifai, openLlm, openAi].filter(({ name }) => names.includes(name));
}
