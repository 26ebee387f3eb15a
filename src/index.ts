export { Kev, predict } from './api/kev.js';
export type { DecisionOutcome, GeneratedAnswer } from './api/shape-types.js';
export type {
  Answer,
  ChoiceAnswer,
  ChoiceQuestion,
  DecideOptions,
  DecisionRequest,
  DecisionResult,
  LoadOptions,
  LoadProgress,
  ModelInfo,
  NoulAnswer,
  NoulQuestion,
  Question,
  Questions,
  ScoreAnswer,
  ScoreQuestion,
  ServedBy,
  TokenCount,
} from './api/types.js';
export { type ErrorCode, KevError } from './core/errors.js';
