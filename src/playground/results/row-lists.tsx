import { useEffect, useRef, useState } from 'preact/hooks';
import { type Card, LISTS, type Listing, type ListName, type View } from '../../core/playground.js';
import { formatCount } from '../../core/wording.js';
import { labelWords, RowCard } from '../label/row-card.js';
import type { SittingClient } from '../label/sitting-client.js';
import { useKeys } from '../label/use-keys.js';
import { useLabelling } from '../label/use-labelling.js';
import { Notice } from '../parts.js';

const PAGE = 50;
const WORDS: Record<ListName, readonly [name: string, hint: string]> = {
  review: ['Need a person', 'These answers are not sure enough to automate. Open a row to label it.'],
  doubtful: [
    'Labels to check',
    'From your other labels, the model would answer these differently. Look at them again.',
  ],
  labelled: ['Your labels', 'The newest come first. Open a row to change its label.'],
  all: ['All rows', 'Each row has your label, or else the model’s answer. Open a row to label it.'],
};

interface Props {
  readonly sitting: SittingClient;
  readonly view: View;
}

/** Asks again whenever the sitting changes, but never cuts short a request that is under way. */
function useListing({ sitting, view }: Props, query: { list: ListName; search: string; count: number }) {
  const [got, setGot] = useState<{ stamp: string; list: ListName; listing?: Listing; error?: string }>();
  const isAsking = useRef(false);
  const stamp = JSON.stringify([query, view.version]);
  useEffect(() => {
    if (isAsking.current || got?.stamp === stamp) return;
    isAsking.current = true;
    void sitting
      .call<Listing>('list', query)
      .then(
        (listing) => ({ listing }),
        (error: Error) => ({ error: error.message }),
      )
      .then((outcome) => {
        isAsking.current = false;
        setGot({ stamp, list: query.list, ...outcome });
      });
  }, [stamp, got]);
  return got;
}

export function RowLists({ sitting, view }: Props) {
  const [query, setQuery] = useState({ list: 'review' as ListName, search: '', count: PAGE });
  const { list, listing, error } = useListing({ sitting, view }, query) ?? {};
  const { last, label, undo } = useLabelling(sitting);
  // The list changes as the model learns, so the rows that are gone through are those that it had when one was opened.
  const [open, setOpen] = useState<{ cards: readonly Card[]; active: number } | undefined>(undefined);
  const card = open?.cards[0];

  /** A field that wants a look comes first. */
  function show(cards: readonly Card[]): void {
    const wanted = cards[0]?.answers?.findIndex((answer, at) => {
      const given = cards[0]?.labels[at];
      return answer && (given ? labelWords(given) !== labelWords(answer.picks) : answer.review);
    });
    setOpen(cards.length > 0 ? { cards, active: Math.max(0, wanted ?? 0) } : undefined);
  }
  const next = () => open && show(open.cards.slice(1));
  const close = () => setOpen(undefined);
  function goBack(): void {
    const undone = undo();
    if (undone && open) show([undone, ...open.cards.filter(({ id }) => id !== undone.id)]);
  }
  useKeys({ s: next, escape: close, u: goBack, backspace: goBack, 'ctrl+z': goBack });

  const undoButton = last && (
    <button type="button" onClick={goBack} title={last.words}>
      <kbd>U</kbd> Undo
    </button>
  );
  if (open && card) {
    return (
      <div class="pane">
        <RowCard
          {...{ card, fields: view.fields, active: open.active }}
          onActivate={(active) => setOpen({ ...open, active })}
          onLabel={(given) => {
            const after = label(card, open.active, given);
            if (after.labels.includes(null))
              setOpen({ cards: open.cards.with(0, after), active: after.labels.indexOf(null) });
            else next();
          }}
        >
          {card.labels[open.active] && (
            <button
              type="button"
              onClick={() => setOpen({ ...open, cards: open.cards.with(0, label(card, open.active, null)) })}
            >
              Remove the label
            </button>
          )}
          <button type="button" onClick={next}>
            <kbd>S</kbd> Next
          </button>
          {undoButton}
          <button type="button" onClick={close}>
            <kbd>Esc</kbd> Back to the list
          </button>
        </RowCard>
      </div>
    );
  }

  const cards = list === query.list ? listing?.cards : undefined;
  const isAnswering = !listing || listing.answered < view.file.rows;
  return (
    <section class="pane" aria-label="Rows">
      <div class="line wraps">
        <div class="segments lists" role="radiogroup" aria-label="List">
          {LISTS.map((name) => (
            <label key={name}>
              <input
                type="radio"
                name="list"
                checked={name === query.list}
                onChange={() => setQuery({ ...query, list: name, count: PAGE })}
              />
              {WORDS[name][0]} <b>{listing && formatCount(listing.counts[name])}</b>
            </label>
          ))}
        </div>
      </div>
      <div class="line wraps">
        <p class="hint about">{WORDS[query.list][1]}</p>
        {undoButton}
        <input
          type="search"
          aria-label="Find rows"
          placeholder="Find rows"
          value={query.search}
          onInput={({ currentTarget }) => setQuery({ ...query, search: currentTarget.value, count: PAGE })}
        />
      </div>
      {error && <Notice kind="error">{error}</Notice>}
      {isAnswering && !error && (
        <div class="busy">
          <progress value={listing?.answered ?? 0} max={view.file.rows} aria-label="Rows answered" />
          Answered {formatCount(listing?.answered ?? 0)} of {formatCount(view.file.rows)} rows
        </div>
      )}
      <div class="card row-list">
        {cards?.map((each, at) => (
          <button key={`${each.line}/${each.id}`} type="button" class="row" onClick={() => show(cards.slice(at))}>
            <span class="text" dir="auto">
              {each.texts.map(([, text]) => text.slice(0, 300)).join(' · ') || `Line ${each.line}`}
            </span>
            <Marks card={each} />
          </button>
        ))}
        {cards?.length === 0 && !isAnswering && <p class="empty">There are no such rows.</p>}
        {cards && listing?.hasMore && (
          <button type="button" class="quiet" onClick={() => setQuery({ ...query, count: query.count + PAGE })}>
            Show more
          </button>
        )}
      </div>
    </section>
  );
}

function Marks({ card: { labels, answers, warning, error } }: { card: Card }) {
  return (
    <span class="chips">
      {labels.map((label, at) => {
        const answer = answers?.[at];
        const words = answer && labelWords(answer.picks);
        return label ? (
          <bdi key={at} class="chip good">
            ✓ {labelWords(label)}
            {words && words !== labelWords(label) && ` (model: ${words})`}
          </bdi>
        ) : (
          answer && (
            <bdi key={at} class={answer.review ? 'chip unsure' : 'chip'}>
              {words}
              {answer.review && ' · review'}
            </bdi>
          )
        );
      })}
      {(error ?? warning) && <span class="problem">{error ? `Not answered: ${error}` : `Warning: ${warning}`}</span>}
    </span>
  );
}
