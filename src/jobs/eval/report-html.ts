import { grouped, printable } from '../../core/wording.js';
import type { EvalReport } from './evaluate.js';
import { coveragePlot, reliabilityPlot } from './plots.js';
import type { ScoredQuestion } from './question-report.js';
import { classTable, confusionTable, headline, scoredQuestions, summaryTables, type Table } from './report-tables.js';

const CONFUSIONS_SHOWN = 15;

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1c2330; --soft: #586274; --rule: #dde2ea; --mark: #1f62d0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181f; --ink: #e6eaf1; --soft: #a0aabb; --rule: #303847; --mark: #74a9ff; }
}
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; }
h1, h2, p { overflow-wrap: anywhere; }
h1 { margin-bottom: 0; }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
p, figcaption { margin: 0.4rem 0; color: var(--soft); }
h3 { margin: 1.5rem 0 0.2rem; font-size: 1rem; }
.table { overflow-x: auto; }
table { min-width: 20rem; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.3rem 1.2rem 0.3rem 0; border-bottom: 1px solid var(--rule); text-align: right; }
th { color: var(--soft); font-weight: 500; }
.words { text-align: left; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(17rem, 1fr)); gap: 1.5rem; }
figure { margin: 0; }
svg text { fill: var(--soft); font-size: 12px; }
.grid { stroke: var(--rule); }
.guide { stroke: var(--soft); stroke-dasharray: 5 4; }
polyline { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round; }
circle { fill: var(--mark); fill-opacity: 0.75; }`;

/** One page with no scripts and no outside assets. `source` names the labelled file. */
export function reportHtml(report: EvalReport, source: string): string {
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
${[...summaryTables(report), problemTable(report)].map(tableHtml).join('\n')}
${sections.join('\n')}
</body>
</html>
`;
}

function questionHtml(entry: [string, ScoredQuestion], maxError: number): string {
  const [id, question] = entry;
  return `<section>
<h2>${escaped(id)}</h2>
<div class="plots">
<figure>${reliabilityPlot(question)}
<figcaption>Reliability. Below the dashed line, the model is surer than it should be. Larger dots hold more rows.</figcaption></figure>
<figure>${coveragePlot(question, maxError)}
<figcaption>Coverage, surest rows first. The dashed line is the error rate allowed, and a dot marks the threshold.</figcaption></figure>
</div>
${tableHtml(classTable([entry]))}
${tableHtml(confusionTable([entry], CONFUSIONS_SHOWN))}
</section>`;
}

function problemTable({ problems, problem_count }: EvalReport): Table {
  const others = problem_count - problems.length;
  return {
    title: 'Left out',
    head: ['line', 'problem'],
    rows: problems.map(({ line, message }) => [String(line), message]),
    wordColumns: 2,
    notes: others > 0 ? [`And ${grouped(others)} more.`] : [],
  };
}

function tableHtml({ title, head, rows, wordColumns, notes }: Table): string {
  if (rows.length === 0) return '';
  const rowHtml = (tag: string, cells: readonly string[]): string =>
    `<tr>${cells.map((cell, at) => `<${tag}${at < wordColumns ? ' class="words"' : ''}>${escaped(cell)}</${tag}>`).join('')}</tr>`;
  return `<h3>${escaped(title)}</h3>
<div class="table"><table>
<thead>${rowHtml('th', head)}</thead>
<tbody>${rows.map((cells) => rowHtml('td', cells)).join('\n')}</tbody></table></div>
${notes.map((note) => `<p>${escaped(note)}</p>`).join('\n')}`;
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
