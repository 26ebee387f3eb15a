import { isWhole, type ModelsIn } from '../store/model-layout.js';
import { d3 } from './d3/family.js';
import type { Family } from './family.js';
import { kev } from './kev/family.js';
import { kev08b } from './kev-0.8b/family.js';
import { multilingual } from './multilingual/family.js';
import { starter } from './starter/family.js';

/** The first that finds a whole model in a folder owns it. The last also gets folders that none knows, and says what they lack. */
export const FAMILIES: Family[] = [starter, multilingual, kev08b, d3, kev];

export function familyOf(paths: readonly string[]): Family {
  const finding = FAMILIES.filter((family) => family.modelsIn(paths).length > 0);
  const whole = finding.find((family) => family.modelsIn(paths).some((model) => isWhole(model, paths)));
  return whole ?? finding[0] ?? (FAMILIES.at(-1) as Family);
}

export const modelsIn: ModelsIn = (paths) => familyOf(paths).modelsIn(paths);
