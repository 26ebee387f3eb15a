import type { Piece } from '../serve-inputs.js';
import type { Settings } from './folder.js';

/** Pieces of equal length, so that the last is no scrap. Each repeats the prompt that `ids` begin with. */
export function piecesOf(ids: readonly number[], { pieceTokens, delimiters }: Settings, promptTokens = 0): Piece[] {
  const [prompt, body] = [ids.slice(0, promptTokens), ids.slice(promptTokens)];
  const count = Math.ceil(body.length / (pieceTokens - 2 - promptTokens)) || 1;
  const edge = (index: number): number => Math.round((index * body.length) / count);
  return Array.from({ length: count }, (_, index) => [
    delimiters[0],
    ...prompt,
    ...body.slice(edge(index), edge(index + 1)),
    delimiters[1],
  ]);
}
