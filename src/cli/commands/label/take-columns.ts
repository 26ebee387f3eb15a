import { placesOf } from '../../../core/names.js';
import { counted, listed, quote } from '../../../core/wording.js';
import { namedColumn } from '../../../http/playground/label-sources.js';
import type { Sitting } from '../../../http/playground/sitting.js';
import { choiceNamed } from '../../../labelling/fields.js';
import { notice } from '../../../loading/notice.js';

/** Takes the labels that `teach` would find in the file: in a column that `--label` names, or one named after its question. */
export async function takeColumns(
  sitting: Sitting,
  columnOf: ReadonlyMap<string, string>,
  labelMap: ReadonlyMap<string, string>,
): Promise<void> {
  const names = [...labelMap.keys()];
  for (const field of sitting.fields) {
    const name = columnOf.get(field.name) ?? namedColumn(sitting.rows, field, sitting.fields.length === 1);
    if (name === undefined) continue;
    const source = { kind: 'column', name } as const;
    const meanings = new Map<string, string>();
    const unknown: string[] = [];
    for (const { value, choice } of await sitting.values(field.title, source)) {
      const mapped = labelMap.get(names[placesOf(value, names)[0] ?? -1] as string);
      const meaning = (mapped === undefined ? undefined : choiceNamed(field, mapped)) ?? choice;
      if (meaning === null) unknown.push(value);
      else meanings.set(value, meaning);
    }
    const { taken } = await sitting.take(field.title, source, meanings);
    const leftOut = `; ${listed(unknown)} named no answer, so say what they mean in the page, or with --label-map`;
    if (taken > 0 || unknown.length > 0) {
      notice(`took ${counted(taken, 'label')} from the column ${quote(name)}${unknown.length > 0 ? leftOut : ''}`);
    }
  }
}
