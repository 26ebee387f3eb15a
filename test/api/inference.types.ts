// Only compiled, by library.test.ts. An unused @ts-expect-error fails the compile.
import { Kev, predict } from 'kev-serve';

await using kev = await Kev.load();

const { answers } = await kev.decide({
  state: { subject: 'Charged twice' },
  questions: {
    team: { type: 'choice', criteria: { billing: 'Charges', technical: null, 3: null } },
    refund: { type: 'noul', instructions: 'Is a refund wanted?' },
    urgency: { type: 'score', criteria: ['low', 'high'] },
  },
});

answers.team.choice satisfies 'billing' | 'technical' | '3';
answers.team.probabilities.billing satisfies number;
answers.refund.noul satisfies number;
answers.urgency.score satisfies number;
// @ts-expect-error: it may be any of the options
answers.team.choice satisfies 'billing';
// @ts-expect-error: not an option
answers.team.probabilities.sales;
// @ts-expect-error: not a question
answers.mood;
// @ts-expect-error: a noul has no choice
answers.refund.choice;
// @ts-expect-error: a score's levels are an array
await kev.decide({ state: '', questions: { q: { type: 'score', criteria: { low: null } } } });

const once = await predict(undefined, {
  state: '',
  questions: { q: { type: 'choice', criteria: { a: null, b: null } } },
});
once.answers.q.choice satisfies 'a' | 'b';

const fromText = (await kev.decide('{}')).answers.any;
if (fromText.type === 'choice') fromText.choice satisfies string;
// @ts-expect-error: text could ask any type of question
fromText.noul;

const asked = {
  team: { type: 'choice', criteria: { billing: null, technical: null } },
  refund: { type: 'noul' },
} as const;
const taught = await kev.teach(asked, [{ state: 'Charged twice', labels: { team: 'billing', refund: true } }]);
taught.questions.team.after satisfies number | undefined;
await Kev.load({ taught: [taught, 'other.taught.json'] });
answers.team.review satisfies true | undefined;
// @ts-expect-error: no such option
await kev.teach(asked, [{ state: 'Charged twice', labels: { team: 'sales' } }]);

await using session = await kev.label(asked, ['Charged twice'], {
  labelled: [{ state: 'x', labels: { refund: false } }],
});
const offered = await session.next();
offered?.answers?.team.answer satisfies 'billing' | 'technical' | '(none of these)' | undefined;
offered?.answers?.refund.answer satisfies boolean | undefined;
(await session.standing()).questions.team.automated satisfies number;
await session.label(0, { team: '(none of these)' });
// @ts-expect-error: no such option
await session.correct('Charged twice', { team: 'sales' });
