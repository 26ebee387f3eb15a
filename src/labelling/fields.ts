import { attempt } from '../core/errors.js';
import { NONE_OF_THESE, type OptionLabel, type Suggestion } from '../core/labelling.js';
import { labelList, labelText, readLabel, tagsText } from '../core/labels.js';
import { placesOf } from '../core/names.js';
import type { Field, FieldAnswer, Label, Questions } from '../core/playground.js';
import { parseQuestionSet, type QuestionSet } from '../core/question-set.js';
import { render } from '../core/render.js';
import type { RenderedQuestion } from '../core/request.js';

// A person labels by name, and all tags at once. The learner takes an option's index for each question.

export interface LabelField extends Field {
  /** Names its columns in files. */
  readonly name: string;
  /** For each choice. */
  readonly choiceKeys: readonly string[];
  /** One, or one for each tag. */
  readonly questions: readonly RenderedQuestion[];
}

/** As a table's reader spells a column's name. */
export const asHeader = (text: string): string =>
  text
    .replace(/\p{Cf}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

export function setOf({ json, areTags }: Questions): QuestionSet {
  return parseQuestionSet(`{"questions": ${json}${areTags ? ', "tags": true' : ''}}`, 'of the page');
}

export function fieldsOf(questions: Questions | undefined): LabelField[] {
  if (!questions) return [];
  const { rendered } = setOf(questions);
  const keyAt = (at: number): string => questions.keys[at]?.[0] ?? (rendered[at] as RenderedQuestion).id;
  if (questions.areTags) {
    const [choices, choiceKeys] = [rendered.map(({ id }) => id), rendered.map((_, at) => keyAt(at))];
    // A list says "no" to every tag that it leaves out, so with another tag it is another field.
    const [key, title] = [JSON.stringify(choiceKeys.toSorted()), asHeader(`Tags: ${choices.toSorted().join(', ')}`)];
    return [{ key, title, name: 'tags', type: 'tags', choices, choiceKeys, questions: rendered }];
  }
  const titles = rendered.map(({ id, instructions }) => asHeader(instructions) || asHeader(id));
  return rendered.map((question, at) => {
    const { id: name, type, keys, options } = question;
    const choices = { noul: ['yes', 'no'], choice: keys, score: options }[type];
    const title =
      titles.indexOf(titles[at] as string) === at ? (titles[at] as string) : asHeader(`${titles[at]} (${name})`);
    const choiceKeys = choices.map((choice, place) => questions.keys[at]?.[place + 1] ?? choice);
    return { key: keyAt(at), title, name, type, choices, choiceKeys, questions: [question] };
  });
}

export function fits({ type, choices }: Field, label: Label): boolean {
  if (type === 'tags') return label.every((name) => choices.includes(name));
  return (
    label.length === 1 && (choices.includes(label[0] as string) || (label[0] === NONE_OF_THESE && type !== 'noul'))
  );
}

/** Between a choice's place and an option's index, either way: people see yes before no, and the model no before yes. */
const flipped = ({ type }: Field, place: number): number => (type === 'noul' ? 1 - place : place);

/** By question id. No label clears them. */
export function optionsOf(field: LabelField, label: Label | null): [string, OptionLabel | undefined][] {
  return field.questions.map(({ id }) => {
    if (!label) return [id, undefined];
    if (field.type === 'tags') return [id, Number(label.includes(id))];
    const place = field.choices.indexOf(label[0] as string);
    return [id, place < 0 ? NONE_OF_THESE : flipped(field, place)];
  });
}

export function answerOf(field: LabelField, suggestions: Readonly<Record<string, Suggestion>>): FieldAnswer | null {
  const own = field.questions.flatMap(({ id }) =>
    Object.hasOwn(suggestions, id) ? (suggestions[id] as Suggestion) : [],
  );
  if (own.length < field.questions.length) return null;
  const review = own.some((each) => each.review);
  if (field.type === 'tags') {
    const picks = field.choices.filter((_, at) => own[at]?.option === 1);
    return { picks, shares: own.map(({ probabilities }) => probabilities[1] as number), review };
  }
  const { option, probabilities } = own[0] as Suggestion;
  const shares = field.choices.map((_, place) => probabilities[flipped(field, place)] as number);
  return { picks: [field.choices[flipped(field, option)] as string], shares, review };
}

/** The cell that `teach` and `eval` read as this label. */
export function cellOf(field: LabelField, label: Label): string {
  if (field.type === 'tags') return tagsText(label);
  const [[, option]] = optionsOf(field, label) as [[string, OptionLabel]];
  return option === NONE_OF_THESE ? option : labelText(field.questions[0] as RenderedQuestion, option);
}

/** The choice that a value names, however it is spelled. */
export function choiceNamed(field: LabelField, value: string): string | undefined {
  if (value === NONE_OF_THESE && field.type !== 'noul') return value;
  if (field.type === 'tags') return field.choices[placesOf(value, field.choices)[0] ?? -1];
  const option = attempt(() => readLabel(value, field.questions[0] as RenderedQuestion));
  return typeof option === 'number' ? field.choices[flipped(field, option)] : undefined;
}

/** The values in a cell: a list of tags, or else the cell itself. */
export function valuesIn({ type, choices }: LabelField, cell: string): string[] {
  if (type !== 'tags' || choices.includes(cell)) return [cell];
  return cell === tagsText([]) ? [] : labelList(cell).map(render);
}
