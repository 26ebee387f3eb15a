// Both the main process and the page read this. A real app would fetch its messages.

export const QUESTIONS = /** @type {const} */ ({
  team: {
    type: 'choice',
    instructions: 'Which team should handle this message?',
    criteria: {
      billing: 'Charges, invoices and refunds',
      delivery: 'Shipping, tracking and lost parcels',
      technical: 'Bugs, errors and outages',
    },
  },
});

/** They are model-written. This shop's rule, which no model could guess, is that gift cards are for the delivery team. */
export const MESSAGES = [
  'You billed our card twice this morning.',
  'The app crashes whenever I open it.',
  'My parcel has not come, and the tracking page shows nothing.',
  'I paid for a gift card on Monday. Where is it?',
  'Please send me the invoice for March.',
  'I get error 500 at the checkout.',
  'The gift card that I bought has no credit on it.',
  'The driver left the box at the wrong house.',
  'Can I change the amount of a gift card?',
  'The search page never finishes loading.',
  'Why is there an extra fee on my bill?',
  'How much is left on my gift card?',
  'Can I pick a delivery time on Saturday?',
  'I was charged for a gift card that never came.',
  'Since the update, the buttons do nothing.',
  'I would like to pay for a gift card for my team.',
];
