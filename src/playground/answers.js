/** Strings become text nodes, so nothing that a user or the server wrote is read as HTML. */
export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** `permute` resolves with the reply of /v1/systemone/permute for this question. */
export function answerCard(id, answer, permute) {
  const { verdict, options, top } = describe(answer);
  const title = element('h3', '', element('bdi', '', id), ' ', element('span', '', answer.type));
  const bars = options.map(([name, share], index) => optionBar(name, share, index === top));
  const card = element('article', '', element('div', 'row', title, element('span', 'verdict', verdict)), ...bars);
  if (answer.type === 'choice' && options.length > 1) card.append(...orderTest(id, permute));
  return card;
}

function describe({ type, noul, choice, score, legend, probabilities, confidence }) {
  if (type === 'noul') {
    const options = Object.entries({ yes: noul, no: 1 - noul });
    const top = noul > 0.5 ? 0 : 1;
    return { verdict: options[top][0], options, top };
  }
  const shares = Object.entries(probabilities);
  const sureness = `confidence ${confidence.toFixed(2)}`;
  if (type === 'choice') {
    return { verdict: `${choice} · ${sureness}`, options: shares, top: shares.findIndex(([name]) => name === choice) };
  }
  const values = Object.values(probabilities);
  return {
    verdict: `${score.toFixed(2)} of ${shares.length - 1} · ${sureness}`,
    options: shares.map(([level, share]) => [`${level} ${legend[level]}`, share]),
    top: values.indexOf(Math.max(...values)),
  };
}

function optionBar(name, share, isTop) {
  const bar = element('div', 'bar');
  bar.style.width = percent(share);
  const parts = [element('bdi', 'name', name), element('div', 'track', bar), element('span', 'share', percent(share))];
  return element('div', isTop ? 'option top' : 'option', ...parts);
}

function orderTest(id, permute) {
  const button = element('button', '', 'Test option order');
  const outcome = element('p', 'hint order');
  button.setAttribute('aria-label', `Test option order of ${id}`);
  outcome.setAttribute('role', 'status');
  button.addEventListener('click', async () => {
    outcome.textContent = 'Shuffling…';
    outcome.textContent = await permute().then(orderVerdict, (error) => error.message);
  });
  return [element('div', 'actions', button, outcome)];
}

function orderVerdict({ runs, argmax_stable: isStable, spread }) {
  const wins = new Map();
  for (const { choice } of runs) wins.set(choice, (wins.get(choice) ?? 0) + 1);
  const tally = Array.from(wins, ([choice, count]) => `${choice} in ${count}`).join(', ');
  const moved = (Math.max(...Object.values(spread)) * 100).toFixed(1);
  return `${isStable ? 'Stable' : 'Order matters'}: ${tally} of ${runs.length} orders; probabilities moved up to ${moved} points`;
}
