import { useState } from 'preact/hooks';
import type { Card, View } from '../../core/playground.js';
import { counted } from '../../core/wording.js';
import { once } from '../parts.js';
import { RowCard } from './row-card.js';
import type { SittingClient } from './sitting-client.js';
import { StandingPanel, whole } from './standing.js';
import { useKeys } from './use-keys.js';
import { useLabelling } from './use-labelling.js';

const isOpen = ({ isSkipped, labels }: Card): boolean => !isSkipped && labels.includes(null);

/** The server's next rows, as the labels that are still on their way will leave them. An undone row comes back first. */
function nextCard({ unsent }: SittingClient, { upcoming, fields }: View): Card | undefined {
  const cards = unsent.flatMap(({ card }) => (card?.labels.length === fields.length ? card : []));
  const latest = new Map(cards.map((card) => [card.id, card]));
  const changed = cards.toReversed().map(({ id }) => latest.get(id) as Card);
  return [...changed, ...upcoming.filter(({ id }) => !latest.has(id))].find(isOpen);
}

/** The loop itself: one row at a time, beside where the labels stand. */
export function Labeller({ sitting, view }: { sitting: SittingClient; view: View }) {
  const { last, label, skip, undo } = useLabelling(sitting);
  const [chosen, setChosen] = useState<{ id: string; at: number } | undefined>(undefined);
  const card = nextCard(sitting, view);
  const active = chosen && chosen.id === card?.id ? chosen.at : Math.max(0, card?.labels.indexOf(null) ?? 0);
  const standing = view.standings.find(({ title }) => title === view.fields[active]?.title);
  const skipRow = () => card && skip(card);
  useKeys({ s: skipRow, u: undo, backspace: undo, 'ctrl+z': undo });

  const undoButton = (
    <button type="button" disabled={!last} onClick={undo}>
      <kbd>U</kbd> Undo
    </button>
  );
  return (
    <div class="labeller">
      <div class="pane">
        <p class="brief" aria-hidden="true">
          <b>{counted(view.counts.labelled, 'label')}</b>
          {standing && ` · ${whole(standing.automated)} of the rows can be automated`}
        </p>
        {card ? (
          <RowCard
            {...{ card, active }}
            fields={view.fields}
            onActivate={(at) => setChosen({ id: card.id, at })}
            onLabel={(given) => {
              setChosen(undefined);
              label(card, active, given);
            }}
          >
            <button type="button" onClick={once(skipRow)}>
              <kbd>S</kbd> Skip
            </button>
            {undoButton}
          </RowCard>
        ) : (
          <div class="card row-card">
            <div class="empty">
              {view.upcoming.length > 0 ? (
                <p>The next rows are on their way.</p>
              ) : (
                <>
                  <h2>No rows are left to label</h2>
                  <a class="button primary" href="#results">
                    See the results
                  </a>
                </>
              )}
              {last && undoButton}
            </div>
          </div>
        )}
        <p class="hint last-move" role="status">
          {last && (
            <>
              <b>{last.words}:</b> <bdi>{last.before.texts.map(([, text]) => text.slice(0, 200)).join(' · ')}</bdi>
            </>
          )}
        </p>
      </div>
      <StandingPanel {...{ sitting, view }} title={view.fields[active]?.title}>
        <a class="button" href="#results">
          Finish: see every row’s answer →
        </a>
      </StandingPanel>
    </div>
  );
}
