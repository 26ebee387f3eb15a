/** An apostrophe keeps a spreadsheet from running the cell. A signed number is no formula, and stays a number. */
export function asText(cell: string): string {
  const isFormula = /^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(cell) && !/^[-+]\d+([.,]\d+)*(e[-+]?\d+)?$/i.test(cell);
  return isFormula ? `'${cell}` : cell;
}
