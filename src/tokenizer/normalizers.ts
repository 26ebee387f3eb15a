// Stand-ins for the library's normalizers, where those are slow on long text or differ from Python's.

export interface Normalizer {
  readonly config: Readonly<Record<string, unknown>>;
  /** Of a sequence. */
  readonly normalizers?: readonly (Normalizer | null)[];
  normalize(text: string): string;
}

const UNPRINTABLE = /(?:[^\P{Cc}\t\n\r]|[\p{Cf}\p{Co}\p{Cs}\ufffd])+/gu;
/** The library misses those above U+FFFF. */
const CHINESE =
  /[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;
const ACCENTS = /\p{Mn}+/gu;
/** The two letters become marks when they are decomposed. */
const MANY_MARKS = /(?<![\p{M}\uff9e\uff9f])[\p{M}\uff9e\uff9f]{512,}/gu;

export function mendNormalizer(normalizer: Normalizer | null): void {
  if (!normalizer) return;
  for (const part of normalizer.normalizers ?? []) mendNormalizer(part);
  const type = String(normalizer.config.type);
  if (type === 'BertNormalizer') normalizer.normalize = (text) => bertNormalized(text, normalizer.config);
  else if (/^NFK?[CD]$/.test(type)) normalizer.normalize = (text) => withMarksInOrder(text, type).normalize(type);
}

/** A text with the same normal form, which is quick to normalize however many marks it has in a row. */
export function withMarksInOrder(text: string, form: string): string {
  return text.replace(MANY_MARKS, (marks) => inOrder(marks, form.replace('C', 'D')));
}

function bertNormalized(given: string, config: Normalizer['config']): string {
  let text = given;
  if (config.clean_text) text = text.replace(UNPRINTABLE, '').replace(/[^\S ]/g, ' ');
  if (config.handle_chinese_chars) text = text.replace(CHINESE, ' $& ');
  if (config.lowercase) text = text.toLowerCase();
  if (!(config.strip_accents ?? config.lowercase)) return text;
  const ordered = text.replace(MANY_MARKS, (marks) => inOrder(marks.replace(ACCENTS, ''), 'NFD'));
  return ordered.normalize('NFD').replace(ACCENTS, '');
}

/** The marks of the highest and the lowest combining class. */
const [LAST_MARK, FIRST_MARK] = ['\u0345', '\u0334'];
const goesAfter = (mark: string, other: string): boolean => (mark + other).normalize('NFD') !== mark + other;

/** `marks.normalize(form)`, which itself takes quadratic time to put them in order: a second for 64,000. */
function inOrder(marks: string, form: string): string {
  const decomposed = marks.replace(/.{1,64}/gu, (few) => few.normalize(form));
  const movable = [...new Set(decomposed)]
    .filter((mark) => goesAfter(LAST_MARK, mark) || goesAfter(mark, FIRST_MARK))
    .sort((a, b) => Number(goesAfter(a, b)) - Number(goesAfter(b, a)));
  const ranks = new Map<string, number>();
  let rank = 0;
  for (const [at, mark] of movable.entries()) ranks.set(mark, goesAfter(mark, movable[at - 1] ?? mark) ? ++rank : rank);
  return decomposed.replace(new RegExp(`[${movable.join('')}]{64,}`, 'gu'), (run) =>
    [...run].sort((a, b) => (ranks.get(a) as number) - (ranks.get(b) as number)).join(''),
  );
}
