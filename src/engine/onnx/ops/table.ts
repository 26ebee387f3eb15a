import type { Emitter } from './context.js';
import { ELEMENTWISE } from './elementwise.js';
import { LAYOUT } from './layout.js';
import { LINEAR } from './linear.js';
import { REDUCTION } from './reduction.js';

/** Every ML Program operation that the portable engine computes. Constants are read in mlpackage/constants.ts. */
export const OPERATIONS: ReadonlyMap<string, Emitter> = new Map(
  Object.entries({ ...ELEMENTWISE, ...LAYOUT, ...LINEAR, ...REDUCTION }),
);
