import { format, getFormatDateInfo, getFormatFromId, isDateFormat, isValidFormat } from 'numfmt';

/** From a number as a workbook stores it to a cell's text. */
export type NumberWriter = (stored: string) => string;

const DAYS_FROM_1900_TO_1904 = 1462;
/** Built-in formats that are dates in East Asian editions, and have no pattern elsewhere. */
const isEastAsianDate = (id: number): boolean => (id >= 27 && id <= 36) || (id >= 50 && id <= 58);

/** A spreadsheet shows 15 digits, which hides the noise in 0.1 + 0.2. */
export const plainNumber: NumberWriter = (stored) =>
  /^-?\d*$/.test(stored) || Number.isNaN(Number(stored)) ? stored : String(Number(Number(stored).toPrecision(15)));

/** Numbers are written as the sheet shows them. Dates are written year first, which nobody reads in two ways. */
export function numberWriter(patternOrId: string | number, startsIn1904: boolean): NumberWriter {
  const pattern = typeof patternOrId === 'string' ? patternOrId : builtIn(patternOrId);
  if (/^(general|@|)$/i.test(pattern) || !isValidFormat(pattern)) return plainNumber;
  const { year, month, day, hours } = getFormatDateInfo(pattern);
  const isDate = isDateFormat(pattern) && (year || month || day);
  return (stored) => {
    const value = Number(stored);
    if (stored === '' || !Number.isFinite(value)) return stored;
    if (!isDate) return format(pattern, value, { throws: false }).trim();
    return format(hours ? 'yyyy-mm-dd hh:mm:ss' : 'yyyy-mm-dd', value + (startsIn1904 ? DAYS_FROM_1900_TO_1904 : 0));
  };
}

function builtIn(id: number): string {
  return isEastAsianDate(id) ? 'yyyy-mm-dd' : (getFormatFromId(id) ?? '');
}
