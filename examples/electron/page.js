import { MESSAGES, QUESTIONS } from './inbox.js';
// With a bundler, this is 'kev-serve/electron/renderer'.
import { connect, KevError } from './node_modules/kev-serve/dist/electron/renderer.js';

// An error's message is for the app's developer. Its code chooses the words for the person who uses the app.
/** @type {Partial<Record<KevError['code'], string>>} */
const PROBLEMS = {
  download_failed: 'Kev Inbox could not download what it needs. Check your connection, then open it again.',
  disk_full: 'The disk is full. Make some room, then open Kev Inbox again.',
};
const NOT_STARTED = 'Kev Inbox could not start. Open it again, and reinstall it if that does not help.';
const NOT_SAVED = 'That correction may not have been saved. Please click it again.';

const status = /** @type {HTMLElement} */ (document.getElementById('status'));
/** @param {string} tag @param {string} textContent */
const element = (tag, textContent = '') => Object.assign(document.createElement(tag), { textContent });

async function start() {
  const kev = connect();
  kev.onProgress(({ bytes = 0, totalBytes }) => {
    if (totalBytes) status.textContent = `Downloading, only this once: ${Math.floor((100 * bytes) / totalBytes)}%`;
  });

  const views = MESSAGES.map((message) => {
    const buttons = Object.keys(QUESTIONS.team.criteria).map((team) => {
      const button = element('button', team);
      button.onclick = () => correct(message, team).catch((error) => showProblem(error, NOT_SAVED));
      return button;
    });
    const [group, note] = [element('fieldset'), element('small')];
    group.append(element('legend', message), ...buttons, note);
    return { group, buttons, note };
  });

  /** @param {string} message @param {string} team */
  async function correct(message, team) {
    status.textContent = 'Learning…';
    await kev.correct(message, { team });
    await showAnswers();
  }

  async function showAnswers() {
    const results = await kev.answers();
    for (const { row, answers, review } of results) {
      const { buttons, note } = views[row];
      for (const button of buttons) button.ariaPressed = String(button.textContent === answers?.team.answer);
      note.textContent = answers?.team.labelled ? 'Your choice' : review ? 'Please check' : 'Sorted for you';
    }
    status.textContent = `${results.filter(({ review }) => review).length} of ${results.length} messages to check.`;
  }

  // This waits for the model, and fails if its load does.
  await showAnswers();
  document.getElementById('messages')?.append(...views.map(({ group }) => group));
}

/** @param {unknown} error @param {string} otherwise */
function showProblem(error, otherwise) {
  console.error(error);
  status.textContent = (error instanceof KevError && PROBLEMS[error.code]) || otherwise;
}

start().catch((error) => showProblem(error, NOT_STARTED));
