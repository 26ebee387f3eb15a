import type { OptionLabel } from '../core/labelling.js';
import { sum } from '../core/probabilities.js';
import type { QuestionType } from '../core/request.js';
import { averageOf, type LogitRows, weightedSum } from './blend.js';
import { candidatesOn } from './candidates.js';
import { Design } from './design.js';
import { centresOf } from './familiarity.js';
import type { Features, Vocabulary } from './features.js';

/** One question's labelled texts: different ones, in random order. */
export interface TrainingSet {
  readonly type: QuestionType;
  readonly optionCount: number;
  /** Of the embedder. */
  readonly layers: number;
  readonly texts: readonly Features[];
  readonly labels: readonly OptionLabel[];
}

/** What the labels teach without the model. The lists have one item for each text, from fits that never saw it. */
export interface Fit {
  readonly vocabulary: Vocabulary;
  readonly weights: Float32Array;
  readonly centres: Float32Array;
  readonly logits: LogitRows;
  readonly closeness: readonly number[];
  readonly knownShares: readonly number[];
}

/** How much a scale's label may count for the next level, so that neighbours share evidence. Each is a candidate. */
const NEIGHBOUR_SHARES = [0, 0.5];

/** `onProgress` hears the share of all the sets that is done. */
export function fitAll(sets: readonly TrainingSet[], onProgress?: (share: number) => void): Fit[] {
  let shared: { set: TrainingSet; design: Design; candidatesFor: ReturnType<typeof candidatesOn> } | undefined;
  return sets.map((set, place) => {
    const { texts, labels, optionCount } = set;
    if (!shared || !haveOneDesign(shared.set, set)) {
      const design = new Design(texts, set.layers, optionCount);
      shared = { set, design, candidatesFor: candidatesOn(design) };
    }
    const { design, candidatesFor } = shared;
    const spreads = set.type === 'score' ? NEIGHBOUR_SHARES : [0];
    const candidates = spreads.flatMap((spread, step) =>
      candidatesFor(
        labels.map((label) => targetOf(label, optionCount, spread)),
        (share) => onProgress?.((place + (0.8 * (step + share)) / spreads.length) / sets.length),
      ),
    );
    const sources = candidates.map(({ heldOut }) => heldOut);
    const factors = averageOf(sources, labels);
    const weights = candidates
      .flatMap((candidate, at) =>
        factors[at] ? candidate.weights().map((each) => each * (factors[at] as number)) : [],
      )
      .reduce((total, more) => total.map((each, at) => each + (more[at] as number)));
    const embeddings = texts.map(({ embedding }) => embedding);
    const logitsOf = (row: number): LogitRows => sources.map((source) => source[row] as number[]);
    return {
      vocabulary: design.vocabulary,
      weights: design.unscaled(weights, optionCount),
      logits: texts.map((_, row) => weightedSum(logitsOf(row), factors)),
      knownShares: design.heldOutWords.map(({ knownShare }) => knownShare),
      ...centresOf(embeddings, labels),
    };
  });
}

/** As tags do, for one. */
function haveOneDesign(a: TrainingSet, b: TrainingSet): boolean {
  const isSame = a.optionCount === b.optionCount && a.texts.length === b.texts.length;
  return isSame && a.texts.every((text, row) => text === b.texts[row]);
}

/** A text that no option covers gets even odds, which teaches the classifier to be unsure of its like. */
function targetOf(label: OptionLabel, optionCount: number, spread: number): number[] {
  const odds = Array.from({ length: optionCount }, (_, option) =>
    typeof label === 'number' ? spread ** Math.abs(option - label) : 1,
  );
  const total = sum(odds);
  return odds.map((each) => each / total);
}
