// With a bundler, this is 'kev-serve/electron/renderer'.
import { connect, KevError } from './node_modules/kev-serve/dist/electron/renderer.js';

const QUESTIONS = /** @type {const} */ ({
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
});
/** Some team always comes first, even for a text that is no ticket. `kev-serve eval` finds the figure for your own. */
const SURE_ENOUGH = 0.6;
const FEWEST_LETTERS = 5;
const SLOW_MS = 300;

// An error's message is for the app's developer. Its code chooses the words for the person who uses the app.
const TOO_LONG = 'This ticket is too long to read. Paste only the part that matters.';
/** @type {Partial<Record<KevError['code'], string>>} */
const PROBLEMS = {
  state_too_long: TOO_LONG,
  limit_exceeded: TOO_LONG,
  download_failed: 'Kev Triage could not download what it needs. Check your connection, then open it again.',
  disk_full: 'The disk is full. Make some room, then open Kev Triage again.',
};
const NOT_STARTED = 'Kev Triage could not start. Open it again, and reinstall it if that does not help.';
const NOT_ANSWERED = 'Something went wrong with this ticket. Change the text to try again.';

const ticket = /** @type {HTMLTextAreaElement} */ (document.getElementById('ticket'));
const status = /** @type {HTMLElement} */ (document.getElementById('status'));
const answersView = /** @type {HTMLElement} */ (document.getElementById('answers'));

let latest = new AbortController();

async function start() {
  const kev = connect();
  const stopListening = kev.onProgress(({ bytes = 0, totalBytes }) => {
    show(totalBytes ? `Downloading, only this once: ${Math.floor((100 * bytes) / totalBytes)}%` : 'Getting ready…');
  });
  // This waits for the model, and fails if its load does.
  await kev.info().finally(stopListening);
  ticket.addEventListener('input', () => triage(kev));
  await triage(kev);
}

/** @param {ReturnType<typeof connect>} kev */
async function triage(kev) {
  // Each keystroke makes the previous question moot.
  latest.abort();
  latest = new AbortController();
  const state = ticket.value;
  if ((state.match(/\p{L}/gu)?.length ?? 0) < FEWEST_LETTERS) return show('Type or paste a ticket.');
  const slow = setTimeout(show, SLOW_MS, 'Reading…');
  try {
    const options = /** @type {const} */ ({ overflow: 'scan', signal: latest.signal });
    const { team, refund } = (await kev.decide({ state, questions: QUESTIONS }, options)).answers;
    const isSure = team.probabilities[team.choice] >= SURE_ENOUGH;
    show('Sorted on this computer.', [
      ...bars(`Team: ${isSure ? team.choice : 'not sure'}`, team.probabilities),
      ...passage(isSure ? team.evidence : undefined),
      ...bars('Wants a refund', { yes: refund.noul }),
      ...passage(refund.noul >= 0.5 ? refund.evidence : undefined),
    ]);
  } catch (error) {
    showProblem(error, NOT_ANSWERED);
  } finally {
    clearTimeout(slow);
  }
}

/** @param {string} message @param {HTMLElement[]} answers */
function show(message, answers = []) {
  status.textContent = message;
  answersView.replaceChildren(...answers);
}

/** @param {unknown} error @param {string} otherwise */
function showProblem(error, otherwise) {
  const code = error instanceof KevError ? error.code : 'internal';
  if (code === 'aborted') return;
  console.error(error);
  show(PROBLEMS[code] ?? otherwise);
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

/** Only a long ticket's answers have one. @param {{ text: string } | undefined} evidence */
function passage(evidence) {
  if (!evidence) return [];
  return [Object.assign(document.createElement('blockquote'), { textContent: evidence.text })];
}

start().catch((error) => showProblem(error, NOT_STARTED));
