import { fieldAt, stepsOf, valuesAlong } from '../core/field-path.js';
import type { JsonObject } from '../core/json/value.js';
import { placesOf } from '../core/names.js';
import { contentOf, isRefusal, namesSought, planColumns } from './columns.js';
import type { InputOptions, RowContent } from './row.js';

/** An object's state and labels. Any column may be a path into it. */
export function pickFields(object: JsonObject, options: InputOptions): RowContent {
  const fields = new Map(object);
  const labels = [...(options.labels?.values() ?? [])];
  const paths = namesSought(options).filter(
    (name) => stepsOf(name).length > 1 && placesOf(name, [...object.keys()]).length === 0,
  );
  let isRefused = false;
  for (const path of paths) {
    const value = fieldAt(object, path);
    if (!labels.includes(path)) {
      if (value !== undefined) fields.set(path, value);
      continue;
    }
    // The field around the label is kept from the model too. A row that nobody labelled lacks the path.
    fields.delete(stepsOf(path)[0] as string);
    fields.set(path, value ?? null);
    const around = valuesAlong(object, path).slice(1, stepsOf(path).length);
    isRefused ||= around.some((each) => each instanceof Map && [...each].some(([name, mark]) => isRefusal(name, mark)));
  }
  const content = contentOf(
    [...fields.values()],
    planColumns([...fields.keys()], options, (name) => name),
  );
  return isRefused ? { state: content.state, labels: new Map(), isLabelRefused: true } : content;
}
