import type { Outlook, QuestionStanding } from '../core/labelling.js';
import { FEWEST_ROWS } from '../core/labels.js';
import { formatCount } from '../core/wording.js';
import { automationOf, type Trial } from '../teaching/threshold.js';
import type { TrainedQuestion } from './train.js';

/** Fewer random labels say too little about what more would bring. */
const FEWEST_TO_FORECAST = 50;
/** The numbers of further labels that a forecast tries. */
const STEPS = [25, 50, 100, 200, 400, 800, 1600];
/** The least share of rows that is worth naming, and the least gain that is worth more labels. */
const USEFUL_SHARE = 0.2;
const USEFUL_GAIN = 0.05;
const USUAL_RATES = [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3];

type Figures = Omit<QuestionStanding, 'sentence' | 'curve'>;

/** `rows` is the size of the inbox, where that is known. */
export function standingOf(
  { examples, learned }: Omit<TrainedQuestion, 'question'>,
  maxError: number,
  rows?: number,
): Omit<QuestionStanding, 'curve'> {
  const trials = learned?.trials ?? [];
  const { share: automated, errorBound } = automationOf(trials, maxError);
  const looser = USUAL_RATES.filter((rate) => automated === 0 && rate > maxError)
    .map((rate) => ({ max_error: rate, automated: automationOf(trials, rate).share }))
    .find((each) => each.automated >= USEFUL_SHARE);
  const isNotRandom = automated === 0 && !!learned && trials.length < Math.min(FEWEST_ROWS, examples.length);
  const figures: Figures = {
    labels: examples.length,
    evidence: trials.length,
    accuracy: learned?.after ?? null,
    automated,
    error_bound: errorBound,
    alternative: looser ?? null,
    outlook: isNotRandom ? { kind: 'not_random' } : outlookOf(learned ? trials : examples.length, maxError, automated),
  };
  const picked = learned?.looksPicked ? [LOOKS_PICKED] : [];
  return { ...figures, sentence: [present(figures, maxError, rows), ...picked, future(figures)].join(' ') };
}

/** Before there is a classifier, there is only a number of labels. */
function outlookOf(trials: readonly Trial[] | number, maxError: number, automated: number): Outlook {
  const count = typeof trials === 'number' ? trials : trials.length;
  if (typeof trials === 'number' || (automated === 0 && count < FEWEST_TO_FORECAST)) {
    return { kind: 'starting', labels: Math.max(10, Math.ceil((FEWEST_TO_FORECAST - count) / 10) * 10) };
  }
  const aim = Math.max(USEFUL_SHARE, automated + USEFUL_GAIN);
  for (const labels of STEPS) {
    const { share } = automationOf(trials, maxError, 1 + labels / count);
    if (share >= aim) return { kind: 'growing', labels, automated: share };
  }
  return { kind: automated > 0 ? 'level' : 'out_of_reach' };
}

const LOOKS_PICKED =
  'The labels that came with the sheet seem to have been picked by how sure the model was, so they teach but cannot show an error rate. ' +
  'If they are a random sample, add a column "kev.picked" that says "random".';

/** Rounded down, as it is a promise. */
const shareText = (share: number): string => `${Math.floor(100 * share + 1e-9)}%`;
const rateText = (rate: number): string => `${Number((100 * rate).toPrecision(10))}%`;

function present({ automated, alternative }: Figures, maxError: number, rows: number | undefined): string {
  const within = `automated with at most ${rateText(maxError)} errors`;
  const whose = rows ? `your ${formatCount(rows)} rows` : 'rows like these';
  if (automated > 0) return `${shareText(automated)} of ${whose} can be ${within}.`;
  const looser = alternative && `${shareText(alternative.automated)} of ${whose} could be`;
  return `Nothing can be ${within} yet${looser ? `, but ${looser} with at most ${rateText(alternative.max_error)}` : ''}.`;
}

function future({ outlook, automated }: Figures): string {
  switch (outlook.kind) {
    case 'starting':
      return `Label about ${outlook.labels} more rows to see what is in reach.`;
    case 'growing': {
      const share = shareText(outlook.automated);
      const gain = automated > 0 ? `reach ${share}` : `automate ${share} of the rows at your rate`;
      return `About ${formatCount(outlook.labels)} more labels should ${gain}.`;
    }
    case 'level':
      return 'More labels would add little.';
    case 'out_of_reach':
      return 'Your rate looks out of reach; allow more errors, or merge the options that get confused.';
    case 'not_random':
      return 'Label rows in random order, as "kev-serve label" and "batch --to-label" offer them.';
  }
}
