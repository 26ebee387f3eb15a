// With a bundler, this is 'kev-serve/electron/renderer'.
import { connect, KevError } from './node_modules/kev-serve/dist/electron/renderer.js';

const kev = connect();
const ticket = /** @type {HTMLTextAreaElement} */ (document.getElementById('ticket'));
const status = /** @type {HTMLElement} */ (document.getElementById('status'));
const answersView = /** @type {HTMLElement} */ (document.getElementById('answers'));

let latest = new AbortController();

async function triage() {
  // Each keystroke makes the previous question moot.
  latest.abort();
  latest = new AbortController();
  try {
    const { answers, served_by } = await kev.decide(
      {
        state: ticket.value,
        questions: {
          team: {
            type: 'choice',
            instructions: 'Which team should handle this ticket?',
            criteria: {
              billing: 'Charges, invoices and refunds',
              technical: 'Bugs, errors and outages',
              account: 'Login, password and profile changes',
              sales: 'Demos, quotes and new contracts',
            },
          },
          refund: { type: 'noul', instructions: 'Is the customer asking for a refund?' },
        },
      },
      { signal: latest.signal },
    );
    answersView.replaceChildren(
      ...bars(`Team: ${answers.team.choice}`, answers.team.probabilities),
      ...bars('Wants a refund', { yes: answers.refund.noul }),
    );
    status.textContent = `Answered by ${served_by.model} on the ${served_by.engine} engine`;
  } catch (error) {
    if (!(error instanceof KevError)) throw error;
    if (error.code === 'aborted') return;
    answersView.replaceChildren();
    status.textContent = error.message;
  }
}

/** @param {string} title @param {Record<string, number>} probabilities */
function bars(title, probabilities) {
  const rows = Object.entries(probabilities).map(([name, value]) => {
    const row = document.createElement('label');
    row.append(`${name} ${Math.round(value * 100)}%`, Object.assign(document.createElement('meter'), { value }));
    return row;
  });
  return [Object.assign(document.createElement('h2'), { textContent: title }), ...rows];
}

kev.onProgress(({ phase, bytes, totalBytes }) => {
  status.textContent = `Model: ${phase} ${bytes && totalBytes ? `${Math.floor((100 * bytes) / totalBytes)}%` : ''}`;
});
ticket.addEventListener('input', triage);
triage();
