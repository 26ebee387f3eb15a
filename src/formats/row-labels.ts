import { attempt, KevError } from '../core/errors.js';
import { isContainer, type JsonObject, type JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { NONE_OF_THESE } from '../core/labelling.js';
import { isMissing, labelList, readLabel, TAGS } from '../core/labels.js';
import { folded, placesOf } from '../core/names.js';
import { type QuestionSet, renderQuestions } from '../core/question-set.js';
import type { RenderedQuestion } from '../core/request.js';
import { quote } from '../core/wording.js';
import type { InputRow } from './row.js';

// A row's labels, as eval and teach both read them.

export interface LabelReading {
  readonly set: QuestionSet | undefined;
  /** From the file's name for a label to the question's. */
  readonly labelMap?: ReadonlyMap<string, string> | undefined;
}

export interface Labelled {
  readonly question: RenderedQuestion;
  readonly label: number;
  /** Its name in the label map, if it came through that. */
  readonly name: string | undefined;
}

export type Unusable = { readonly question: RenderedQuestion } & (
  | { readonly kind: 'unlabelled' }
  /** The label says that no option fits. */
  | { readonly kind: 'noneOfThese' }
  | { readonly kind: 'badLabel'; readonly error: KevError }
);

export interface RowLabels {
  readonly state: JsonValue;
  readonly questions: JsonObject;
  readonly labelled: readonly Labelled[];
  readonly unusable: readonly Unusable[];
}

export function readLabels({ content }: InputRow, { set, labelMap }: LabelReading): RowLabels | KevError {
  if (content instanceof KevError) return content;
  const { state, request, labels } = content;
  // The input refuses a row that has neither a set nor questions of its own.
  const rendered = request ? attempt(() => renderQuestions(request.questions)) : (set as QuestionSet).rendered;
  if (rendered instanceof KevError) return rendered;
  const questions = (request?.questions ?? set?.questions) as JsonObject;

  const [labelled, unusable]: [Labelled[], Unusable[]] = [[], []];
  for (const question of rendered) {
    const isTag = !request && set?.tags;
    const given = request
      ? (questions.get(question.id) as JsonObject).get('label')
      : labels?.get(isTag ? TAGS : question.id);
    const found = attempt(() =>
      isTag ? tagIn(given ?? null, question, questions, labelMap) : optionIn(given ?? null, question, labelMap),
    );
    if (found && !(found instanceof KevError)) labelled.push(found);
    else if (typeof given === 'string' && folded(given) === NONE_OF_THESE)
      unusable.push({ question, kind: 'noneOfThese' });
    else if (found) unusable.push({ question, kind: 'badLabel', error: found });
    else unusable.push({ question, kind: 'unlabelled' });
  }
  return { state, questions, labelled, unusable };
}

type LabelMap = LabelReading['labelMap'];

/** The option that a value names. In a list of labels, exactly one must be an option. */
export function optionIn(given: JsonValue, question: RenderedQuestion, labelMap?: LabelMap): Labelled | undefined {
  const whole = attempt(() => optionNamed(given, question, labelMap));
  if (!(whole instanceof KevError)) return whole;
  const items = labelList(given);
  // Among numbers or yes and no, a comma is more likely a slip than a list.
  const isList =
    typeof given === 'string'
      ? /^\s*[[{]/.test(given) || (question.type === 'choice' && items.length > 1)
      : isContainer(given);
  if (!isList || items[0] === given) throw whole;
  const found = items.flatMap((item): Labelled[] => {
    if (question.type === 'noul' && folded(textOf(item)) === folded(question.id))
      return [{ question, label: 1, name: undefined }];
    const option = attempt(() => optionNamed(item, question, labelMap));
    return option && !(option instanceof KevError) ? [option] : [];
  });
  return new Set(found.map(({ label }) => label)).size === 1 ? found[0] : undefined;
}

function optionNamed(given: JsonValue, question: RenderedQuestion, labelMap: LabelMap): Labelled | undefined {
  const name = nameIn(labelMap, given);
  // One map serves all questions, so an entry counts only for those that have its option.
  const mapped = name === undefined ? undefined : attempt(() => readLabel(labelMap?.get(name), question));
  if (typeof mapped === 'number') return { question, label: mapped, name };
  const label = readLabel(given, question);
  return label === undefined ? undefined : { question, label, name: undefined };
}

/** Yes if the list holds the question's tag, and no if it holds only others. */
function tagIn(
  given: JsonValue,
  question: RenderedQuestion,
  all: JsonObject,
  labelMap: LabelMap,
): Labelled | undefined {
  const tags = [...all.keys()];
  const items = labelList(given).map((item) => labelMap?.get(nameIn(labelMap, item) ?? '') ?? textOf(item));
  const found = items.flatMap((item) => placesOf(item, tags)).map((place) => tags[place]);
  if (found.length === 0 && items.every((item) => isMissing(item) && folded(item) !== 'none')) return undefined;
  return { question, label: Number(found.includes(question.id)), name: undefined };
}

function nameIn(labelMap: LabelMap, given: JsonValue): string | undefined {
  const names = [...(labelMap?.keys() ?? [])];
  return names[placesOf(textOf(given), names)[0] ?? -1];
}

function textOf(value: JsonValue): string {
  return typeof value === 'string' ? value : writeJson(value);
}

/** Notices a scale whose labels count from 1, of which all but the highest would pass for another level. */
export class ScaleCheck {
  private readonly pastLastLevel = new Map<string, { line: number; levels: number }>();
  private readonly withZero = new Set<string>();

  add(line: number, finding: Labelled | Unusable): void {
    const { id, type, keys } = finding.question;
    if (type !== 'score') return;
    if ('label' in finding && finding.label === 0) this.withZero.add(id);
    const isPast = 'error' in finding && finding.error.details.index === keys.length;
    if (isPast && !this.pastLastLevel.has(id)) this.pastLastLevel.set(id, { line, levels: keys.length });
  }

  finish(): void {
    for (const [id, { line, levels }] of this.pastLastLevel) {
      if (this.withZero.has(id)) continue;
      const message = `the labels of ${quote(id)} seem to count from 1, as line ${line} has ${levels} and none is 0; count levels from 0, or use their names`;
      throw new KevError('invalid_label', message);
    }
  }
}
