import { writeJson } from './json/write.js';
import { DEFAULT_MODEL } from './options.js';
import type { QuestionSet } from './question-set.js';
import type { RenderedQuestion } from './request.js';

// Question sets that callers choose by name. All of this is plain data, so that it can cross threads.

export interface SetQuestions {
  readonly json: string;
  readonly rendered: readonly RenderedQuestion[];
}

/** What a serving protocol calls a model. */
export interface ServedSet extends Pick<QuestionSet, 'description' | 'columns' | 'temperature' | 'route'> {
  readonly name: string;
  /** Absent from kev-latest, where each request brings its own. */
  readonly questions?: SetQuestions;
}

export interface Sets {
  readonly all: readonly ServedSet[];
  /** The one for routes that have no name in them. */
  readonly usual: ServedSet;
}

export function serveSets(given: ReadonlyMap<string, QuestionSet> = new Map(), defaultName?: string): Sets {
  const bare: ServedSet = { name: DEFAULT_MODEL };
  const named = Array.from(given, ([name, { questions, rendered, description, columns, temperature, route }]) => ({
    name,
    questions: { json: writeJson(questions), rendered },
    description,
    columns,
    temperature,
    route,
  }));
  const usual = named.find(({ name }) => (defaultName === undefined ? named.length === 1 : name === defaultName));
  return { all: [...named, bare], usual: usual ?? bare };
}

export function findSet({ all }: Sets, name: string): ServedSet | undefined {
  return all.find((set) => set.name === name.normalize());
}
