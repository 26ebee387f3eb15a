const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** 989113216 as "989 MB". Decimal units, as the Hub and Finder show them. */
export function byteSize(bytes: number): string {
  let [value, unit] = [bytes, 0];
  for (; value >= 999.5 && unit < UNITS.length - 1; unit++) value /= 1000;
  return `${Number(value.toPrecision(3))} ${UNITS[unit]}`;
}
