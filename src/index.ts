import './files/product.js';

export { Kev, predict } from './api/kev.js';
export type {
  Answer,
  ChoiceAnswer,
  ChoiceQuestion,
  DecisionOutcome,
  DecisionRequest,
  DecisionResult,
  Example,
  GeneratedAnswer,
  Labelling,
  NoulAnswer,
  NoulQuestion,
  Question,
  Questions,
  RowResult,
  ScoreAnswer,
  ScoreQuestion,
  Taught,
} from './api/types.js';
export { type ErrorCode, KevError } from './core/errors.js';
export type { Standing } from './core/labelling.js';
export type {
  DecideOptions,
  Evidence,
  LabelOptions,
  LoadOptions,
  LoadProgress,
  ModelInfo,
  ServedBy,
  TaughtQuestion,
  TeachOptions,
  TokenCount,
} from './core/options.js';
