const QUOTED_CHARACTERS = 60;
const NAMES_LISTED = 12;

/** Spells out what could break a line, steer a terminal or reverse the text around it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, unicodeEscape);
}

function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** A user's text inside a one-line message. */
export function quote(text: string): string {
  return printable(JSON.stringify(text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text));
}

/** The first few of a user's names, inside a one-line message. */
export function listed(names: Iterable<string>): string {
  const all = [...names];
  return all.slice(0, NAMES_LISTED).map(quote).join(', ') + (all.length > NAMES_LISTED ? ', …' : '');
}

export function oneLine(text: string): string {
  return printable(text.trim().replace(/[\r\n]\s*/g, ' '));
}

/** 12345 as "12,345". Intl would cost every start some 20 ms. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const mebibytes = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

export const percent = (share: number | null | undefined): string =>
  typeof share === 'number' ? `${(share * 100).toFixed(1)}%` : '-';

export type FieldPath = readonly (string | number)[];

/** A field's place as code would write it: `questions.team.criteria["a b"][0]`. */
export function fieldName(path: FieldPath): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w-]{1,60}$/.test(step) ? `.${step}` : `[${quote(step)}]`;
  });
  return steps.join('').replace(/^\./, '') || 'the request';
}

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** 989113216 as "989 MB". Decimal units, as the Hub and Finder show them. */
export function byteSize(bytes: number): string {
  let [value, unit] = [bytes, 0];
  for (; value >= 999.5 && unit < UNITS.length - 1; unit++) value /= 1000;
  return `${Number(value.toPrecision(3))} ${UNITS[unit]}`;
}
