import type { JsonValue } from './json/value.js';
import { LIMITS, limitExceeded } from './limits.js';
import { render } from './render.js';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DATE = new RegExp(
  String.raw`(?<![\p{L}\p{N}_])(?:(${MONTHS.join('|')}) (\d{1,2}), (\d{4})|(\d{4})-(\d{2})-(\d{2}))(?![\p{L}\p{N}_])`,
  'gu',
);
const DAY_MS = 86_400_000;

export const DATE_FACTS = 'date_facts';

/** The gap in days between every two dates of the state, which the model cannot work out itself. */
export function dateFactsOf(state: JsonValue): string {
  const dates = [...findDates(render(state))];
  return dates
    .flatMap(([first, firstDay], index) =>
      dates.slice(index + 1).map(([second, day]) => gap(first, second, day - firstDay)),
    )
    .join(' ');
}

export function withDateFacts(state: JsonValue): JsonValue {
  const facts = dateFactsOf(state);
  if (!facts) return state;
  if (state instanceof Map) return new Map(state).set(DATE_FACTS, facts);
  if (Array.isArray(state)) return [...state, new Map([[DATE_FACTS, facts]])];
  return `${render(state)}\n\n${DATE_FACTS}: ${facts}`;
}

/** Each distinct spelling, in order of appearance, with its day number. */
function findDates(text: string): Map<string, number> {
  const dates = new Map<string, number>();
  for (const [spelling, monthName, day, year, isoYear, isoMonth, isoDay] of text.matchAll(DATE)) {
    if (dates.has(spelling)) continue;
    const number = monthName
      ? dayNumber(Number(year), MONTHS.indexOf(monthName), Number(day))
      : dayNumber(Number(isoYear), Number(isoMonth) - 1, Number(isoDay));
    if (number !== undefined) dates.set(spelling, number);
    if (dates.size > LIMITS.dates) {
      const message = `the text has over ${LIMITS.dates} distinct dates, the limit for date facts; turn them off or send fewer dates`;
      throw limitExceeded('dates', LIMITS.dates, message);
    }
  }
  return dates;
}

function dayNumber(year: number, month: number, day: number): number | undefined {
  const date = new Date(0);
  // Date.UTC would move years below 100 into the 1900s.
  date.setUTCFullYear(year, month, day);
  const exists = year > 0 && date.getUTCMonth() === month && date.getUTCDate() === day;
  return exists ? date.getTime() / DAY_MS : undefined;
}

function gap(first: string, second: string, days: number): string {
  if (days === 0) return `${second} is the same day as ${first}.`;
  const count = Math.abs(days);
  return `${second} is ${count} ${count === 1 ? 'day' : 'days'} ${days > 0 ? 'after' : 'before'} ${first}.`;
}
