/** docs/requests.md states it to users. */
export const WARNINGS_KEPT = 20;
export const MORE_WARNINGS = `there are over ${WARNINGS_KEPT} warnings; mend these to see the rest`;

/** Each once, and only the first few. It reads no further than it keeps. */
export function fewWarnings(warnings: Iterable<string>): string[] {
  const kept = new Set<string>();
  let hasMore = false;
  for (const warning of warnings) {
    if (warning === MORE_WARNINGS) hasMore = true;
    else if (kept.size === WARNINGS_KEPT && !kept.has(warning)) return [...kept, MORE_WARNINGS];
    else kept.add(warning);
  }
  return hasMore ? [...kept, MORE_WARNINGS] : [...kept];
}

interface Warned {
  readonly warnings?: readonly string[] | undefined;
}

export function warningsOf(parts: readonly Warned[]): string[] {
  return fewWarnings(parts.flatMap(({ warnings }) => warnings ?? []));
}

/** For a field that is left out when it would be empty. */
export function anyWarnings(parts: readonly Warned[]): string[] | undefined {
  const warnings = warningsOf(parts);
  return warnings.length > 0 ? warnings : undefined;
}

/** The same, with these warnings before its own. */
export function withWarnings<Part extends Warned>(part: Part, warnings: readonly string[]): Part {
  return warnings.length === 0 ? part : { ...part, warnings: warningsOf([{ warnings }, part]) };
}
