import { checkQuestionLimit } from '../core/limits.js';
import { HTTP_LIMITS } from './limits.js';

export function checkQuestionCount(count: number): void {
  checkQuestionLimit(count, HTTP_LIMITS.questions);
}
