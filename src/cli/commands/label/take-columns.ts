import { isMissing } from '../../../core/labels.js';
import { placesOf } from '../../../core/names.js';
import { counted, listed, quote } from '../../../core/wording.js';
import { namedColumn } from '../../../http/playground/label-sources.js';
import type { Sitting } from '../../../http/playground/sitting.js';
import { choiceNamed } from '../../../labelling/fields.js';
import { notice } from '../../../loading/notice.js';

/**
 * Takes the labels of the columns that `--label` names. A column that is only named after its question may be about
 * something else, so in doubt it is left for the page to offer.
 */
export async function takeColumns(
  sitting: Sitting,
  columnOf: ReadonlyMap<string, string>,
  labelMap: ReadonlyMap<string, string>,
): Promise<void> {
  const names = [...labelMap.keys()];
  const { labelled, imported } = sitting.view().counts;
  // Someone who has labelled without the column, or discarded its labels, does not want them back at each start.
  const isDeclined = labelled > 0 && imported === 0;
  for (const field of sitting.fields) {
    const isAskedFor = columnOf.has(field.name) || labelMap.size > 0;
    const name = columnOf.get(field.name) ?? namedColumn(sitting.rows, field, sitting.fields.length === 1);
    if (name === undefined || (isDeclined && !isAskedFor)) continue;
    const source = { kind: 'column', name } as const;
    const values = await sitting.values(field.title, source).catch((error) => {
      if (isAskedFor || error.code !== 'invalid_label') throw error;
      return [];
    });
    const meanings = new Map<string, string>();
    const unknown: string[] = [];
    for (const { value, choice } of values) {
      const mapped = labelMap.get(names[placesOf(value, names)[0] ?? -1] as string);
      const meaning = (mapped === undefined ? undefined : choiceNamed(field, mapped)) ?? choice;
      if (meaning !== null) meanings.set(value, meaning);
      else if (!isMissing(value)) unknown.push(value);
    }
    const isTaken = meanings.size > 0 && (isAskedFor || unknown.length === 0);
    const taken = isTaken ? (await sitting.take(field.title, source, meanings)).taken : 0;
    const leftOut = `; ${listed(unknown)} named no answer, so say what they mean in the page, or with --label-map`;
    if (taken > 0 || unknown.length > 0) {
      notice(`took ${counted(taken, 'label')} from the column ${quote(name)}${unknown.length > 0 ? leftOut : ''}`);
    }
  }
}
