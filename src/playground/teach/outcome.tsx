import { useContext } from 'preact/hooks';
import type { TaughtQuestion } from '../../core/options.js';
import type { TeachingOutcome } from '../../core/playground.js';
import { counted, percent } from '../../core/wording.js';
import { ConnectionContext } from '../connection.js';
import { Bar, CopyButton, download, Notice } from '../parts.js';
import type { Sheet } from '../rows/sheet.js';
import { shellWord } from '../shell-word.js';

const FILE = 'questions.taught.json';
const DEFAULT_MODEL = 'starter';

export interface Taught extends TeachingOutcome {
  /** Of the request, which tells whether this is still of today's labels. */
  readonly digest: string;
  readonly titles: readonly (readonly [name: string, title: string])[];
}

export function Outcome({ taught, sheet }: { taught: Taught; sheet: Sheet }) {
  const { questions, titles, left_out: leftOut } = taught;
  const isAnyTaught = Object.values(questions).some((question) => question.taught);
  return (
    <>
      <section class="card stack" aria-labelledby="accuracy">
        <h2 id="accuracy">How often it agrees with your labels</h2>
        {titles.map(([name, title]) => (
          <Gain key={name} title={title} report={questions[name] as TaughtQuestion} />
        ))}
        {leftOut && (
          <Notice kind="warning">
            Left out {counted(leftOut.rows, 'row')} that the model could not read. For the first: {leftOut.reason}.
          </Notice>
        )}
        <p class="hint">
          Each row is answered by a lesson that did not see it. If you labelled mostly the least sure rows, both figures
          are likely lower than on ordinary ones.
        </p>
      </section>
      {isAnyTaught ? (
        <WaysToUse taught={taught} sheet={sheet} />
      ) : (
        <Notice kind="info">
          Nothing was taught, so there is no taught file. Label more rows, above all those that the model gets wrong. If
          its answers are good enough already, download the question set from Rows and use it as it is.
        </Notice>
      )}
    </>
  );
}

function Gain({
  title,
  report: { taught, rows, truncated, before, after },
}: {
  title: string;
  report: TaughtQuestion;
}) {
  const figures = [
    ['Before', before],
    ['After', taught ? after : undefined],
  ] as const;
  return (
    <article class="gain">
      <h3 dir="auto">{title}</h3>
      <div class="shares">
        {figures.map(
          ([name, share]) =>
            share !== undefined && (
              <div key={name} class={name === 'After' ? 'top' : undefined}>
                <span>{name}</span>
                <Bar share={share} />
                <span class="share">{percent(share)}</span>
              </div>
            ),
        )}
      </div>
      <p class="hint">
        {taught
          ? `Taught from ${counted(rows, 'row')}.`
          : before === undefined
            ? 'Not taught: it needs more labels. It is answered as before.'
            : `Not taught: these ${counted(rows, 'label')} did not improve on the model, so it is answered as before. More may.`}
        {truncated > 0 &&
          ` The model read only the start of ${counted(truncated, 'long row')}; teaching read all the words.`}
      </p>
    </article>
  );
}

function WaysToUse({ taught: { file, questions }, sheet }: { taught: Taught; sheet: Sheet }) {
  const { model } = useContext(ConnectionContext);
  const modelFlags = model && model.run !== DEFAULT_MODEL ? ['--model', model.run] : [];
  const longFlags = Object.values(questions).some(({ truncated }) => truncated > 0) ? ['--overflow', 'scan'] : [];
  const command = (...words: string[]): string =>
    ['npx kev-serve', ...[...words, ...modelFlags, ...longFlags].map(shellWord)].join(' ');
  const column = sheet.hasNames ? ['--column', sheet.columns[sheet.column] as string] : [];
  const settings = Object.entries(sheet.settings).flatMap(([name, value]) =>
    value ? [`--${name}`, value === '\t' ? 'tab' : value] : [],
  );
  const path = sheet.name.replace(/^-/, './-');
  return (
    <section class="card stack" aria-labelledby="use">
      <div class="line wraps">
        <h2 id="use">Use it</h2>
        <button type="button" class="primary" onClick={() => download(FILE, file)}>
          Download the taught file
        </button>
      </div>
      <Command text={command('serve', '--taught', FILE)}>
        To serve it, move the file to the folder where you started this server, stop the server, and run this. Your own
        code then gets the taught answers, and so does this page when you press Decide or Answer again.
      </Command>
      <Command text={command('batch', path, '--questions', FILE, ...column, ...settings, '--out', 'answers.csv')}>
        Or answer a whole file with it:
      </Command>
      {modelFlags.length > 0 && (
        <p class="hint">
          It works only with this model. If this server was started with --model-dir, give that in place of --model.
        </p>
      )}
    </section>
  );
}

function Command({ text, children }: { text: string; children: string }) {
  return (
    <div>
      <p>{children}</p>
      <div class="line command">
        <code>{text.split(/( )(?=--)/).map((part, at) => (at % 2 ? part : <span key={at}>{part}</span>))}</code>
        <CopyButton text={() => text}>Copy</CopyButton>
      </div>
    </div>
  );
}
