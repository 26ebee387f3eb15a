import { tellingWords } from '../../core/boilerplate-cues.js';

// An instruction may have guidance around its question. The networks are small, so they must be told which is which.

/** A line break within a sentence, before a small letter, only wraps it. */
const SENTENCE_BREAK =
  /(?<=[.?!]["”')]?)(?<!\b(?:[A-Z][a-z]?|Mrs|Prof|Inc|Ltd|Corp|Dept|approx|e\.g|i\.e|vs|etc)\.) +(?=[^a-z ])|\n(?:(?![a-z])|(?<![\w,]\r?\n))/;
/** The first of these that some sentence matches finds the question. The last is any sentence that is no advice. */
const ASKS = [
  /\?["”')]?$/,
  /^(?:please )?(?:decide|determine|classify|categori[sz]e|choose|pick|select|rate|score|label|route|check|identify|say|tell|(?:answer |return )?(?:yes|true) (?:only )?if)\b/i,
  /^(?!(?:judge|ignore|use|do not|don't|never|always|answer|reply|respond|if|when|be|read|think|you|your|our|we|note|only|consider|treat|count|here)\b)/i,
];

export interface Instruction {
  readonly question: string;
  /** Its other sentences in order, each with how many sentences away from the question it stands. */
  readonly guidance: readonly { readonly text: string; readonly distance: number }[];
}

export function splitInstruction(instruction: string): Instruction {
  const sentences = instruction
    .split(SENTENCE_BREAK)
    .map((sentence) => sentence.trim())
    .filter(Boolean);
  const asks = ASKS.find((pattern) => sentences.some((sentence) => pattern.test(sentence)));
  const places = [...sentences.keys()].filter((at) => asks?.test(sentences[at] as string));
  if (places.length === 0 || places.length === sentences.length) return { question: instruction, guidance: [] };
  return {
    question: places.map((at) => sentences[at]).join(' '),
    guidance: sentences
      .map((text, at) => ({ text, distance: Math.min(...places.map((place) => Math.abs(place - at))) }))
      .filter(({ distance }) => distance > 0),
  };
}

/** "Is this true?" has no subject but that of its guidance. */
export function standsAlone(question: string): boolean {
  return tellingWords(question).length > 0;
}
