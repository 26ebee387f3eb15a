import { answerCard } from './answers.js';
import { EXAMPLES } from './examples.js';
import { curlSnippet, typeScriptSnippet } from './snippets.js';

const TYPING_PAUSE_MS = 250;
const byId = (id) => document.getElementById(id);
const grouped = (count) => count.toLocaleString('en');
const over = (counts, name) => (counts.lower_bounds?.includes(name) ? 'over ' : '');

/** The newest call of each kind. An older one is dropped, so that a slow reply never covers a newer one. */
const calls = new Map();

/** Paths are relative, so the page also works under a proxy's prefix. */
async function call(path, body, kind = path) {
  calls.get(kind)?.abort();
  calls.set(kind, new AbortController());
  const { signal } = calls.get(kind);
  const key = byId('key').value.trim();
  if (!/^[ -~]*$/.test(key)) throw new Error('The API key may hold only printable ASCII.');
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? 'POST' : 'GET', headers, body, signal }).catch(() => undefined);
  const result = await response?.json().catch(() => undefined);
  signal.throwIfAborted();
  if (!response) throw new Error('The server does not answer. Is kev-serve still running?');
  if (response.status === 401) {
    byId('key-field').hidden = false;
    throw new Error(key ? 'That API key is wrong.' : 'This server needs its API key. Enter it at the top.');
  }
  if (!response.ok || !result) throw new Error(result?.error ?? `The server answered ${response.status}.`);
  return result;
}

/** Joined as text: parsing would reorder options named "10" and "2", and the model would see the difference. */
function requestText() {
  const state = byId('state-is-json').checked ? jsonIn('state') : JSON.stringify(byId('state').value);
  return `{"state": ${state}, "questions": ${jsonIn('questions')}}`;
}

function jsonIn(id) {
  const text = byId(id).value.trim();
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The ${id} box is not valid JSON: ${error.message}`);
  }
  return text;
}

/** Runs `work`, and gives `report` the message of any failure but being overtaken. */
async function attempt(work, report) {
  try {
    await work();
  } catch (error) {
    if (error.name !== 'AbortError') report(error.message);
  }
}

function showResults(cards, summary, error = '', warnings = []) {
  const items = warnings.map((text) =>
    Object.assign(document.createElement('li'), { textContent: `Warning: ${text}` }),
  );
  byId('warnings').replaceChildren(...items);
  byId('answers').replaceChildren(...cards);
  byId('answers').ariaBusy = 'false';
  byId('summary').textContent = summary;
  Object.assign(byId('error'), { textContent: error, hidden: !error });
}

async function decide() {
  calls.get('v1/systemone')?.abort();
  const body = requestText();
  const start = performance.now();
  byId('answers').ariaBusy = 'true';
  const { answers, usage, truncated, warnings = [], latency_ms: modelMs } = await call('v1/systemone', body);
  const permute = (id) =>
    call('v1/systemone/permute', `{"request": ${body}, "question": ${JSON.stringify(id)}}`, `permute ${id}`);
  const cards = Object.entries(answers).map(([id, answer]) => answerCard(id, answer, () => permute(id)));
  const cut = truncated
    ? ` · state cut from ${over(usage, 'state_tokens')}${usage.state_tokens} to ${usage.state_tokens_used} tokens`
    : '';
  showResults(
    cards,
    `${modelMs} ms in the model · ${Math.round(performance.now() - start)} ms in all${cut}`,
    '',
    warnings,
  );
  void showEngine();
}

function showTokens(text, share, isOver) {
  byId('meter').value = share;
  byId('tokens').textContent = text;
  byId('tokens').classList.toggle('over', isOver);
}

function measure() {
  const work = async () => {
    calls.get('v1/systemone/tokens')?.abort();
    const count = await call('v1/systemone/tokens', requestText());
    const { longest_row: used, max_tokens: most, fits } = count;
    const problem = used > most ? ': too long' : ', but a question has too many options';
    const text = `${over(count, 'longest_row')}${grouped(used)} of ${grouped(most)} tokens (the state and the longest question)`;
    showTokens(fits ? text : text + problem, used / most, !fits);
  };
  return attempt(work, (message) => showTokens(message, 0, true));
}

function showEngine() {
  const show = (text) => byId('engine').replaceChildren(text);
  return attempt(async () => {
    const [{ run, backend, device }] = (await call('v1/models')).models;
    show(`${run} · ${backend} engine · units ${device}`);
  }, show);
}

async function copy(snippetOf) {
  const url = new URL('v1/systemone', location.href).href;
  const snippet = snippetOf({ url, body: requestText(), needsKey: !byId('key-field').hidden });
  // A page that came over plain HTTP from another machine has no clipboard.
  const isCopied = await navigator.clipboard?.writeText(snippet).then(
    () => true,
    () => false,
  );
  Object.assign(byId('snippet'), { value: snippet, hidden: Boolean(isCopied) });
  byId('copied').textContent = isCopied ? 'Copied' : 'Copy the selected code';
  if (isCopied) return;
  byId('snippet').focus();
  byId('snippet').select();
}

function loadExample() {
  const { state, questions } = EXAMPLES[byId('example').selectedIndex];
  byId('state-is-json').checked = typeof state !== 'string';
  byId('state').value = typeof state === 'string' ? state : JSON.stringify(state, null, 2);
  byId('questions').value = JSON.stringify(questions, null, 2).replace(/\[[^\]]*\]/g, (levels) =>
    JSON.stringify(JSON.parse(levels)).replaceAll('","', '", "'),
  );
}

const run = (work) => attempt(work, (message) => showResults([], '', message));

let typing;
document.addEventListener('input', ({ target }) => {
  byId('copied').textContent = '';
  clearTimeout(typing);
  typing = setTimeout(() => Promise.all([measure(), target.id === 'key' && showEngine()]), TYPING_PAUSE_MS);
});
document.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey || event.target.id === 'key')) return;
  event.preventDefault();
  void run(decide);
});
byId('request').addEventListener('submit', (event) => {
  event.preventDefault();
  void run(decide);
});
byId('example').addEventListener('change', () => {
  loadExample();
  void run(decide);
});
byId('copy-curl').addEventListener('click', () => run(() => copy(curlSnippet)));
byId('copy-typescript').addEventListener('click', () => run(() => copy(typeScriptSnippet)));

byId('example').append(...EXAMPLES.map(({ name }) => new Option(name)));
loadExample();
await Promise.all([showEngine(), measure()]);
