import { findSet, type ServedSet, type Sets } from '../../core/named-sets.js';
import { listed, quote } from '../../core/wording.js';
import { httpError } from '../failure.js';

/** A set has only this version. */
export const SET_VERSION = '1';

export function setNamed(sets: Sets, name: string | undefined): ServedSet {
  const set = name === undefined ? sets.usual : findSet(sets, name);
  if (set) return set;
  const names = listed(sets.all.map((each) => each.name));
  throw httpError(404, 'model_not_found', `there is no model ${quote(name ?? '')}; use ${names}, or add it to --sets`);
}

export function checkVersion(version = SET_VERSION): void {
  if (version === SET_VERSION) return;
  throw httpError(404, 'model_not_found', `there is no version ${quote(version)}; use ${SET_VERSION}, or leave it out`);
}
