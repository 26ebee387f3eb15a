import { blankQuestion, type Draft, type Kind, type Question } from '../form.js';

function question(name: string, type: Kind, instructions: string, ...options: string[]): Question {
  const named = options.map((option) => option.split(': ')).map(([name = '', meaning = '']) => ({ name, meaning }));
  return { key: `example-${name}`, name, isNamed: false, type, instructions, options: named };
}

/** Its questions are those that the sample tickets are labelled for. */
export const FIRST_DRAFT: Draft = {
  text: 'I was charged twice for my order last week and nobody has answered my emails. Please refund one payment.',
  isJson: false,
  questions: [
    question(
      'team',
      'choice',
      'Which team should handle this ticket?',
      'billing: Charges, invoices, payments and refunds',
      'delivery: Shipping, tracking, late or lost parcels',
      'account: Logging in, passwords and profile settings',
      'technical: The app or website crashes or shows an error',
    ),
    question('unhappy', 'noul', 'Is the customer unhappy?'),
  ],
};

export const blankDraft = (): Draft => ({ text: '', isJson: false, questions: [blankQuestion([])] });

export const EXAMPLES: Readonly<Record<string, () => Draft>> = {
  'A blank form': blankDraft,
  'Support ticket': () => FIRST_DRAFT,
  'Spam check': () => ({
    text: 'WINNER! You have been selected for a free prize. Reply YES now to claim it.',
    isJson: false,
    questions: [question('spam', 'noul', 'Is this message spam?')],
  }),
  'Voice command': () => ({
    text: 'wake me up at seven tomorrow',
    isJson: false,
    questions: [
      question(
        'intent',
        'choice',
        'What does the user want?',
        'set an alarm',
        'play music',
        'check the weather',
        'send a message',
      ),
    ],
  }),
  'Review, as JSON': () => ({
    text: JSON.stringify(
      { place: 'Corner bistro', review: 'Wonderful food and friendly staff. We will be back.' },
      null,
      2,
    ),
    isJson: true,
    questions: [
      question('rating', 'score', 'How good was the visit?', 'terrible', 'poor', 'average', 'good', 'excellent'),
    ],
  }),
};

/** Whether a draft is an example that nobody has edited. A blank form's key is new each time. */
export function isExample(draft: Draft): boolean {
  const written = (each: Draft): string => JSON.stringify(each, (name, value) => (name === 'key' ? undefined : value));
  return Object.values(EXAMPLES).some((example) => written(example()) === written(draft));
}
