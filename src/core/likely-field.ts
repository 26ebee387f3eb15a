/** What people call each field, besides misspelling it. */
const OTHER_NAMES = new Map([
  ['instructions', ['question', 'prompt', 'text', 'query', 'description', 'ask', 'task', 'title']],
  ['criteria', ['options', 'choices', 'levels', 'labels', 'classes', 'categories', 'values', 'enum', 'scale']],
  ['choices', ['options', 'criteria', 'levels']],
  ['levels', ['options', 'criteria', 'choices']],
  ['state', ['input', 'text', 'context', 'prompt', 'content', 'message', 'messages']],
  ['input', ['state', 'prompt', 'messages']],
  ['name', ['id']],
  ['true', ['yes']],
  ['false', ['no']],
]);

/** Which of the `known` fields an unknown one probably stands for. */
export function likelyField(name: string, known: readonly string[]): string | undefined {
  const typed = name.toLowerCase();
  return (
    known.find((field) => isSpellingOf(typed, field)) ??
    known.find((field) => OTHER_NAMES.get(field)?.some((other) => isSpellingOf(typed, other)))
  );
}

function isSpellingOf(typed: string, word: string): boolean {
  return isWithinEdits(typed, word, Math.min(2, Math.floor(word.length / 4)));
}

/** An edit adds, drops or changes a letter, or swaps two neighbours. */
function isWithinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return false;
  if (a[0] === b[0]) return isWithinEdits(a.slice(1), b.slice(1), edits);
  const after = (inA: number, inB: number): boolean => isWithinEdits(a.slice(inA), b.slice(inB), edits - 1);
  return after(1, 0) || after(0, 1) || after(1, 1) || (a[0] === b[1] && a[1] === b[0] && after(2, 2));
}
