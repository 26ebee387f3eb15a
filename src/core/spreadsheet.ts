/** What a spreadsheet would run, under any apostrophes that guard it. A signed number is no formula. */
function needsGuard(cell: string): boolean {
  return /^'*(\s*[=+\-@＝＋－＠]|[\t\r])/.test(cell) && !/^[-+]\d+([.,]\d+)*(e[-+]?\d+)?$/i.test(cell);
}

/** An apostrophe keeps a spreadsheet from running the cell. */
export function asText(cell: string): string {
  return needsGuard(cell) ? `'${cell}` : cell;
}

/** Undoes `asText`. */
export function unguarded(cell: string): string {
  return cell.startsWith("'") && needsGuard(cell.slice(1)) ? cell.slice(1) : cell;
}
