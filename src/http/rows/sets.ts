import { writeJson } from '../../core/json/write.js';
import type { QuestionSet } from '../../core/question-set.js';
import type { RenderedQuestion } from '../../core/request.js';
import { DEFAULT_MODEL } from '../../core/request-schema.js';
import { listed, quote } from '../../core/wording.js';
import { httpError } from '../failure.js';

// All of this is plain data, so that it can go to the decoding thread.

export interface Questions {
  readonly json: string;
  readonly rendered: readonly RenderedQuestion[];
}

/** What a protocol calls a model. */
export interface ServedSet extends Pick<QuestionSet, 'columns' | 'temperature' | 'route'> {
  readonly name: string;
  /** Absent from kev-latest, where each request brings its own. */
  readonly questions?: Questions;
}

export interface Sets {
  readonly all: readonly ServedSet[];
  /** The one for routes that have no name in them. */
  readonly usual: ServedSet;
}

/** A set has only this version. */
export const SET_VERSION = '1';

export function serveSets(given: ReadonlyMap<string, QuestionSet> = new Map(), defaultName?: string): Sets {
  const bare: ServedSet = { name: DEFAULT_MODEL };
  const named = Array.from(given, ([name, { questions, rendered, ...settings }]) => ({
    name,
    questions: { json: writeJson(questions), rendered },
    ...settings,
  }));
  const usual = named.find(({ name }) => (defaultName === undefined ? named.length === 1 : name === defaultName));
  return { all: [...named, bare], usual: usual ?? bare };
}

export function findSet({ all }: Sets, name: string): ServedSet | undefined {
  return all.find((set) => set.name === name.normalize());
}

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
