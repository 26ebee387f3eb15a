import { printable } from '../../core/wording.js';
import type { EvalReport } from './evaluate.js';
import { confusionTable, headline, scoredQuestions, summaryTables, type Table } from './report-tables.js';

const CONFUSIONS_SHOWN = 3;

export function reportText(report: EvalReport): string {
  const tables = summaryTables(report).toSpliced(2, 0, confusionTable(scoredQuestions(report), CONFUSIONS_SHOWN));
  const blocks = tables.filter(({ rows }) => rows.length > 0).map(tableText);
  return `${[printable(headline(report)), ...blocks].join('\n\n')}\n`;
}

function tableText({ title, head, rows, wordColumns, notes }: Table): string {
  const grid = [head, ...rows].map((cells) => cells.map(printable));
  const widths = head.map((_, column) => grid.reduce((most, cells) => Math.max(most, cells[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string =>
    column < wordColumns ? cell.padEnd(widths[column] as number) : cell.padStart(widths[column] as number);
  const lines = [...grid.map((cells) => cells.map(pad).join('  ')), ...notes.map(printable)];
  return [title, ...lines.map((line) => `  ${line}`)].join('\n');
}
