import { KevError } from '../../core/errors.js';
import type { Card, Listing, ListName } from '../../core/playground.js';
import { tableFile } from '../../formats/table-line.js';
import { cellOf, type LabelField } from '../../labelling/fields.js';
import { idOf, type LabelSheet, textsOf } from '../../labelling/label-sheet.js';
import { type Inbox, isItem } from './inbox.js';
import type { Answers, Learner } from './learner.js';

// How a sitting ends: lists of its rows, and a table of their final answers.

const MOST_DOUBTFUL = 50;

export interface Work {
  readonly inbox: Inbox;
  readonly sheet: LabelSheet;
  readonly learner: Learner;
}

const needsPerson = ({ labels, answers, error }: Card): boolean =>
  labels.some((label, at) => !label && (error !== undefined || answers?.[at]?.review));

export async function listing(
  work: Work,
  { list, search, count }: { list: ListName; search: string; count: number },
): Promise<Listing> {
  const { inbox, sheet, learner } = work;
  const doubtful = await doubtfulCards(work);
  const answered = learner.answerAll();
  const all = inbox.rows.map((row) => learner.cardOf(row));
  const labelled = sheet
    .ids()
    .reverse()
    .map((id) => {
      const item = inbox.byId.get(id);
      return item ? learner.cardOf(item) : learner.cardAt(id);
    });
  const lists = {
    review: all.filter(needsPerson),
    doubtful,
    labelled: labelled.filter(({ labels }) => labels.some(Boolean)),
    all,
  };
  const sought = search.trim().toLowerCase();
  const found = lists[list].filter(
    ({ texts }) => !sought || texts.some(([, text]) => text.toLowerCase().includes(sought)),
  );
  const counts = Object.fromEntries(
    Object.entries(lists).map(([name, cards]) => [name, cards.length]),
  ) as Listing['counts'];
  return { counts, answered, cards: found.slice(0, count), hasMore: found.length > count };
}

/** Each shows the answer of a classifier that never saw its label. */
async function doubtfulCards({ inbox, sheet, learner }: Work): Promise<Card[]> {
  const cards = new Map<string, Card>();
  for (const { state, question, suggestion } of await learner.session.doubtful(MOST_DOUBTFUL)) {
    const id = idOf(textsOf(state, sheet.columns));
    if (cards.has(id) || !sheet.has(id)) continue;
    const item = inbox.byId.get(id);
    const others = item && learner.answersAt(item);
    const answers: Answers = { ...(!(others instanceof KevError) && others), [question]: suggestion };
    cards.set(id, item ? learner.cardOf(item, answers) : learner.cardAt(id, answers));
  }
  return [...cards.values()];
}

/** The file's own columns, then each field's final answer: the person's label, or else the model's answer. */
export async function answersTable(
  { inbox, sheet, learner }: Work,
  onlyForReview: boolean,
  signal: AbortSignal,
): Promise<string> {
  await learner.session.settled();
  const answers: Answers[] = [];
  for await (const each of learner.session.answers(undefined, signal)) {
    signal.throwIfAborted();
    answers.push(each instanceof KevError ? each : each.answers);
  }
  const { header } = inbox.table;
  const unused = (name: string): string => (header.includes(name) ? unused(`${name}_2`) : name);
  const added = sheet.fields.flatMap(({ name }) =>
    ['answer', 'source', 'probability', 'review'].map((part) => `${name}.${part}`),
  );
  const rows = inbox.rows.flatMap((row) => {
    const card = learner.cardOf(row, isItem(row) ? answers[row.at] : undefined);
    if (onlyForReview && !needsPerson(card)) return [];
    const finals = sheet.fields.flatMap((field, at) => finalCells(field, card, at));
    return [[...header.map((_, at) => row.cells[at] ?? ''), ...finals, card.warning ?? '', card.error ?? '']];
  });
  return tableFile('answers.csv', [[...header, ...[...added, 'kev.warning', 'kev.error'].map(unused)], ...rows], true);
}

function finalCells(field: LabelField, { labels, answers }: Card, at: number): string[] {
  const [label, answer] = [labels[at], answers?.[at]];
  if (label) return [cellOf(field, label), 'label', '', ''];
  if (!answer) return ['', '', '', 'true'];
  const { picks, shares, review } = answer;
  // A list of tags is as sure as its least sure yes or no.
  const sureness =
    field.type === 'tags' ? Math.min(...shares.map((share) => Math.max(share, 1 - share))) : Math.max(...shares);
  return [cellOf(field, picks), 'model', sureness.toFixed(4), review ? 'true' : ''];
}
