import type { RenderedQuestion } from '../core/request.js';

/** Words that most questions have, whatever they ask. */
const FRAME = new Set(
  `a an the this that it its is are was were be do does did has have had of to in on for with about or and any
   what which who how should would can text message mail email ticket review row customer user writer someone`.split(
    /\s+/,
  ),
);
const STEM_LENGTH = 4;

/** Whether one question looks like the other in new words: it has most of its options, or of its words. */
export function resembles(a: RenderedQuestion, b: RenderedQuestion): boolean {
  if (a.type !== b.type) return false;
  if (a.type === 'choice') return overlap(a.keys, b.keys) > 0.5;
  if (a.type === 'score' && overlap(a.options, b.options) > 0.5) return true;
  return overlap(stemsOf(a.instructions), stemsOf(b.instructions)) >= 0.5;
}

function stemsOf(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !FRAME.has(word)).map((word) => word.slice(0, STEM_LENGTH));
}

/** The share of the shorter list that the other has too. */
function overlap(a: readonly string[], b: readonly string[]): number {
  const [first, second] = [a, b].map((list) => new Set(list.map((item) => item.toLowerCase()))) as [
    Set<string>,
    Set<string>,
  ];
  return [...first].filter((item) => second.has(item)).length / Math.min(first.size, second.size);
}
