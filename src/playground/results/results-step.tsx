import type { Download, View } from '../../core/playground.js';
import type { SittingClient } from '../label/sitting-client.js';
import { StandingPanel } from '../label/standing.js';
import { Busy, CopyButton, download, Notice } from '../parts.js';
import { shellWord } from '../shell-word.js';
import { useTask } from '../use-task.js';
import { RowLists } from './row-lists.js';

const DOWNLOAD_WORDS: Record<Download, string> = {
  answers: 'Every row’s answer',
  review: 'Rows that need a person',
  labels: 'Labels',
  taught: 'Taught file',
  questions: 'Questions',
};

export function ResultsStep({ sitting, view }: { sitting: SittingClient; view: View }) {
  const task = useTask([]);
  const { names, commands, standings } = view;
  const isTaught = standings.some(({ accuracy }) => accuracy !== null);
  const save = (which: Download) =>
    task.start(async (signal) => {
      const reply = await sitting.request('download', { which }, signal);
      download(names[which].replace(/.*[\\/]/, ''), await reply.blob());
    });

  return (
    <div class="results">
      <RowLists {...{ sitting, view }} />
      <div class="scrolls">
        <section class="card stack" aria-labelledby="downloads">
          <h2 id="downloads">Download</h2>
          <div class="chips">
            {(Object.keys(DOWNLOAD_WORDS) as Download[]).map((which) => (
              <button
                key={which}
                type="button"
                class={which === 'answers' ? 'primary' : undefined}
                disabled={task.isBusy || (which === 'taught' && !isTaught)}
                onClick={() => save(which)}
              >
                {DOWNLOAD_WORDS[which]}
              </button>
            ))}
          </div>
          <Busy task={task}>Preparing the file…</Busy>
          {task.error && <Notice kind="error">{task.error}</Notice>}
          <p class="hint">
            A row’s final answer is your label, or else the model’s.{' '}
            {sitting.isOnDisk &&
              `Your labels are already saved in ${names.labels}${isTaught ? `, and the taught file in ${names.taught}` : ''}. You can stop the command with Ctrl+C, and run it again to carry on.`}
          </p>
        </section>
        <StandingPanel {...{ sitting, view }} />
        {isTaught && (
          <section class="card stack" aria-labelledby="use">
            <h2 id="use">Use it on new rows</h2>
            <Command words={commands.batch}>
              {sitting.isOnDisk
                ? 'Answer a file like this one:'
                : 'Download the taught file, and answer a file with it:'}
            </Command>
            <Command words={commands.serve}>
              {sitting.isOnDisk
                ? 'Or serve the taught answers:'
                : 'Or stop this server, and start it with the taught answers:'}
            </Command>
          </section>
        )}
      </div>
    </div>
  );
}

function Command({ words, children }: { words: readonly string[]; children: string }) {
  const text = ['npx kev-serve', ...words.map(shellWord)].join(' ');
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
