import { attempt, KevError } from '../core/errors.js';
import type { JsonObject, JsonValue } from '../core/json/value.js';
import { writeJson } from '../core/json/write.js';
import { readLabel } from '../core/labels.js';
import { placesOf } from '../core/names.js';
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
    const given = request ? (questions.get(question.id) as JsonObject).get('label') : labels?.get(question.id);
    const mapped = labelMap && mappedLabel(given ?? null, question, labelMap);
    const label = mapped?.label ?? attempt(() => readLabel(given, question));
    if (label instanceof KevError) unusable.push({ question, kind: 'badLabel', error: label });
    else if (label === undefined) unusable.push({ question, kind: 'unlabelled' });
    else labelled.push({ question, label, name: mapped?.name });
  }
  return { state, questions, labelled, unusable };
}

/** One map serves all questions, so an entry counts only for those that have its option. */
function mappedLabel(given: JsonValue, question: RenderedQuestion, labelMap: ReadonlyMap<string, string>) {
  const names = [...labelMap.keys()];
  const name = names[placesOf(typeof given === 'string' ? given : writeJson(given), names)[0] ?? -1];
  const label = name === undefined ? undefined : attempt(() => readLabel(labelMap.get(name), question));
  return typeof label === 'number' ? { label, name } : undefined;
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
