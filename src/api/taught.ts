import { KevError } from '../core/errors.js';
import { saveWhole } from '../files/user-files.js';
import type { Questions, Taught } from './types.js';

export function withSave<Asked extends Questions>({ json, questions }: Omit<Taught, 'save'>): Taught<Asked> {
  const save = async (path: string): Promise<void> => {
    if (typeof path !== 'string' || path === '') throw new KevError('invalid_option', 'save needs a path; give it one');
    await saveWhole(path, json);
  };
  return { json, questions: questions as Taught<Asked>['questions'], save };
}
