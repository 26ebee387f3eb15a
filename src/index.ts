export { Kev, predict } from './api/kev.js';
export type {
  Answer,
  ChoiceAnswer,
  ChoiceQuestion,
  DecisionOutcome,
  DecisionRequest,
  DecisionResult,
  GeneratedAnswer,
  NoulAnswer,
  NoulQuestion,
  Question,
  Questions,
  ScoreAnswer,
  ScoreQuestion,
} from './api/types.js';
export { type ErrorCode, KevError } from './core/errors.js';
export type { DecideOptions, LoadOptions, LoadProgress, ModelInfo, ServedBy, TokenCount } from './core/options.js';
