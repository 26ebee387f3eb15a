export const EXAMPLES = [
  {
    name: 'Support ticket',
    state: 'I was charged twice for my order last week and nobody has answered my emails. Please refund one payment.',
    questions: {
      team: {
        type: 'choice',
        instructions: 'Which team should handle this?',
        criteria: { billing: 'Charges and refunds', shipping: 'Late or lost parcels', technical: 'Faults in the app' },
      },
      refund: { type: 'noul', instructions: 'Does the customer ask for a refund?' },
      mood: {
        type: 'score',
        instructions: 'How does the customer feel?',
        criteria: ['negative', 'neutral', 'positive'],
      },
    },
  },
  {
    name: 'Spam check',
    state: 'WINNER! You have been selected for a free prize. Reply YES now to claim it.',
    questions: { spam: { type: 'noul', instructions: 'Is this message spam?' } },
  },
  {
    name: 'Voice command',
    state: 'wake me up at seven tomorrow',
    questions: {
      intent: {
        type: 'choice',
        instructions: 'What does the user want?',
        criteria: { 'set an alarm': null, 'play music': null, 'check the weather': null, 'send a message': null },
      },
    },
  },
  {
    name: 'Review (JSON state)',
    state: { place: 'Corner bistro', review: 'Wonderful food and friendly staff. We will be back.' },
    questions: {
      rating: {
        type: 'score',
        instructions: 'How good was the visit?',
        criteria: ['terrible', 'poor', 'average', 'good', 'excellent'],
      },
    },
  },
];
