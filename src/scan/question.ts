/** English words for absence, for all of a text, for a count, or for how something ended. */
const ABOUT_THE_WHOLE =
  /\b(?:no|not|never|none|nobody|nothing|without|free (?:of|from)|all|every\w*|entire\w*|only|how (?:many|often)|more than|at least|in the end|finally|eventually|ultimately|latest|still|resolved)\b|n['’]t\b/i;

/** The sentences that ask something, or all of them if none does. */
export function withoutGuidance(instructions: string): string {
  const sentences = instructions.split(/(?<=[.?!])\s+|\n/);
  return sentences.filter((sentence) => sentence.endsWith('?')).join(' ') || instructions;
}

/** A scan reads passages apart, so it cannot settle "Is it free of errors?" or "Was it resolved?". */
export function needsWholeText(instructions: string): boolean {
  return ABOUT_THE_WHOLE.test(withoutGuidance(instructions));
}
