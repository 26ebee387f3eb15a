import type { BoilerplateKind } from './boilerplate.js';

// Boilerplate is left out of what a question sees, unless the question asks about it. It does so when one of its words
// is among the boilerplate's cues.

/** Words that many questions use, whatever they ask. */
const COMMON = new Set(
  stemsOf(`the this that these those there here and but not any all are was were has have had does did been being can could
    should would will for from with about into its their they them you your our which what how why whether yes true false
    correct right case say says said mention contain include describe text message email mail ticket issue report review
    post comment item entry customer user writer author kind type category topic label best`),
);

const KIND_CUES: Record<BoilerplateKind, string[]> = {
  signature: stemsOf(
    'signature signed sign contact phone telephone address name title job role company thank who whom',
  ),
  footer: stemsOf(`footer disclaimer confidential notice unsubscribe spam junk advert marketing promotional newsletter
    automated automatic iphone`),
  quote: stemsOf('quote quoted quotation thread earlier previous original history conversation forwarded'),
  field: stemsOf('who whom when date sent send domain address metadata header'),
  template: stemsOf('template checklist checkbox section heading table screenshot image steps reproduce'),
  log: stemsOf(
    'log logs stack stacktrace trace traceback code snippet output error exception crash fail failed failure',
  ),
};

/** Lower-case beginnings of words, so that "shipped" meets "shipping". */
function stemsOf(text: string): string[] {
  const words = text.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').match(/[a-z\d]{2,}/gi) ?? [];
  return words.map((word) =>
    word
      .toLowerCase()
      .replace(/(?<=\w{3})(?:ing|ed|s)$/, '')
      .slice(0, 6),
  );
}

export function tellingWords(text: string): string[] {
  return [...new Set(stemsOf(text))].filter((stem) => !COMMON.has(stem) && (stem.length > 2 || /^i[dp]|os/.test(stem)));
}

export function asksAbout(question: string, kind: BoilerplateKind): boolean {
  return tellingWords(question).some((word) => KIND_CUES[kind].includes(word));
}

/** Signatures, footers and quotes share words with any question by chance, so only naming them brings them back. */
export function cuesOf(sentence: string, kind: BoilerplateKind): string[] {
  const isData = kind === 'field' || kind === 'log' || kind === 'template';
  return isData ? [...KIND_CUES[kind], ...tellingWords(sentence)] : KIND_CUES[kind];
}
