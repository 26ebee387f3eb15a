import { formatCount, printable } from '../../core/wording.js';
import type { EvalReport } from './evaluate.js';
import { coveragePlot, reliabilityPlot } from './plots.js';
import type { ScoredQuestion } from './question-report.js';
import {
  allowed,
  classTable,
  confusionTable,
  headline,
  scoredQuestions,
  summaryTables,
  type Table,
  thresholdTable,
} from './report-tables.js';

/** The rest are one click away. */
const CONFUSIONS_OPEN = 15;
/** On a phone, a table with more columns than this shows each row as a card. */
const NARROW_COLUMNS = 5;

const QUALITY_TERMS = [
  'The baseline is the accuracy of always giving the commonest label. Cut rows were too long to be read whole.',
  'Brier is the squared error of the probabilities, and ECE the gap between how sure and how right. Lower is better.',
];
const CLASS_TERMS = ["Precision is how often that answer is right. Recall is how many of that label's rows got it."];

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1c2330; --soft: #586274; --rule: #dde2ea; --mark: #1f62d0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181f; --ink: #e6eaf1; --soft: #a0aabb; --rule: #303847; --mark: #74a9ff; }
}
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; }
h1, h2, p, .words { overflow-wrap: anywhere; }
h1 { margin-bottom: 0; font-size: 1.6rem; line-height: 1.25; }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid var(--rule); font-size: 1.25rem; }
p, figcaption { margin: 0.4rem 0; color: var(--soft); }
h3 { margin: 1.5rem 0 0.2rem; font-size: 1rem; }
table { min-width: min(100%, 28rem); border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 0 0.3rem 1.2rem; border-bottom: 1px solid var(--rule); text-align: right; vertical-align: top; }
th { color: var(--soft); font-weight: 500; vertical-align: bottom; }
tr > :first-child { padding-left: 0; }
.words { min-width: 4.5rem; text-align: left; unicode-bidi: plaintext; }
.chosen { color: var(--mark); font-weight: 700; }
summary { margin: 0.5rem 0; color: var(--mark); cursor: pointer; }
@media (max-width: 48rem) {
  .wide, .wide tbody { display: block; }
  .wide thead { display: none; }
  .wide tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(5.2rem, 1fr)); gap: 0.3rem 0;
    padding: 0.6rem 0; border-bottom: 1px solid var(--rule); }
  .wide td { padding: 0; border: 0; text-align: left; }
  .wide .words { grid-column: 1 / -1; font-weight: 600; }
  .wide [data-head]::before { content: attr(data-head); display: block; color: var(--soft); font-size: 13px; }
}
@media (max-width: 26rem) { th, td { padding-left: 0.6rem; } th { font-size: 12px; } td { font-size: 13px; } }
@media (min-width: 56rem) { th { white-space: nowrap; } }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 22rem), 1fr)); gap: 1.5rem; margin-top: 1rem; }
figure { max-width: 30rem; margin: 0; }
svg { overflow: visible; }
svg text { fill: var(--soft); font-size: 14px; }
.grid { stroke: var(--rule); }
.guide { stroke: var(--soft); stroke-dasharray: 5 4; }
polyline { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round; }
circle { fill: var(--mark); fill-opacity: 0.75; }`;

/** One page with no scripts and no outside assets. `source` names the labelled file. */
export function reportHtml(report: EvalReport, source: string): string {
  const tables = [...summaryTables(report), problemTable(report)];
  const sections = scoredQuestions(report).map((entry) => questionHtml(entry, report.max_error));
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evaluation of ${escaped(source)}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>Evaluation of ${escaped(source)}</h1>
<p>${escaped(headline(report))}</p>
${tables.map((table, at) => tableHtml(table, at === 0 ? QUALITY_TERMS : [])).join('\n')}
${sections.join('\n')}
</body>
</html>
`;
}

function questionHtml([id, question]: [string, ScoredQuestion], maxError: number): string {
  return `<section>
<h2>${wrappable(id)}</h2>
<div class="plots">
<figure>${reliabilityPlot(question)}
<figcaption>Reliability. Below the dashed line, the model is surer than it should be. Larger dots hold more rows.</figcaption></figure>
<figure>${coveragePlot(question, maxError)}
<figcaption>Coverage, surest rows first. The dashed line is the error rate allowed, and a dot marks the threshold.</figcaption></figure>
</div>
${thresholdsHtml(question, maxError)}
${tableHtml(classTable(question), CLASS_TERMS)}
${confusionsHtml(confusionTable(question))}
</section>`;
}

function thresholdsHtml(question: ScoredQuestion, maxError: number): string {
  const table = thresholdTable(question);
  const chosen = question.automation.threshold?.toFixed(4);
  const note = chosen
    ? `${chosen}, in bold, automates the most rows at up to ${allowed(maxError)} errors.`
    : `No threshold keeps the errors to ${allowed(maxError)}.`;
  return tableHtml(
    table,
    [note],
    table.rows.findIndex(([threshold]) => threshold === chosen),
  );
}

function confusionsHtml(table: Table): string {
  const rest = table.rows.slice(CONFUSIONS_OPEN);
  const first = tableHtml({ ...table, rows: table.rows.slice(0, CONFUSIONS_OPEN) });
  if (rest.length === 0) return first;
  const summary = `Show the other ${formatCount(rest.length)} of ${formatCount(table.rows.length)}`;
  return `${first}<details><summary>${summary}</summary>${gridHtml({ ...table, rows: rest })}</details>`;
}

function problemTable({ problems, problem_count }: EvalReport): Table {
  const others = problem_count - problems.length;
  return {
    title: 'Left out',
    head: ['line', 'problem'],
    rows: problems.map(({ line, message }) => [String(line), message]),
    wordColumns: 2,
    notes: others > 0 ? [`And ${formatCount(others)} more.`] : [],
  };
}

function tableHtml(table: Table, terms: readonly string[] = [], chosenRow = -1): string {
  if (table.rows.length === 0) return '';
  const notes = [...table.notes, ...terms].map((note) => `<p>${escaped(note)}</p>`);
  return [`<h3>${escaped(table.title)}</h3>`, gridHtml(table, chosenRow), ...notes].join('\n');
}

function gridHtml({ head, rows, wordColumns }: Table, chosenRow = -1): string {
  const isWide = head.length > NARROW_COLUMNS;
  const attributes = head.map((name, at) => {
    if (at < wordColumns) return ' class="words"';
    return isWide ? ` data-head="${escaped(name)}"` : '';
  });
  const cellsHtml = (tag: string, cells: readonly string[]): string =>
    cells.map((cell, at) => `<${tag}${attributes[at]}>${wrappable(cell)}</${tag}>`).join('');
  const body = rows.map(
    (cells, at) => `<tr${at === chosenRow ? ' class="chosen"' : ''}>${cellsHtml('td', cells)}</tr>`,
  );
  return `<table${isWide ? ' class="wide"' : ''}>
<thead><tr>${cellsHtml('th', head)}</tr></thead>
<tbody>${body.join('\n')}</tbody></table>`;
}

/** A long name_like_this then breaks between its words, and a level that is an object keeps its lines. */
function wrappable(text: string): string {
  return text.split(/\r?\n/).map(escaped).join('<br>').replaceAll('_', '_<wbr>');
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
