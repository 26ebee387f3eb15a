import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * A System One server with no model, which keeps what it was sent. A yes/no question gets the number after `p=` in the
 * state, else 0.9 if the state has the question's last word, else 0.1. `intercept` may reply instead, and return true.
 */
export async function wordServer(intercept = (_request, _response, _body): unknown => false) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const body = text ? JSON.parse(text) : undefined;
    if (body) seen.push({ ...body, text, url: request.url });
    if (await intercept(request, response, body)) return;
    const answers = Object.entries(body?.questions ?? {}).map(([id, question]) => [id, answer(question, body.state)]);
    response.end(JSON.stringify({ answers: Object.fromEntries(answers) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, seen, close };
}

function answer({ type, instructions, criteria }, state) {
  const text = JSON.stringify(state);
  if (type === 'noul') {
    const given = /p=([\d.]+)/.exec(text)?.[1];
    return { type, noul: Number(given ?? (text.includes(/(\w+)\W*$/.exec(instructions)[1]) ? 0.9 : 0.1)) };
  }
  const keys = Object.keys(criteria);
  const probabilities = Object.fromEntries(
    keys.map((key) => [key, key === keys.at(-1) ? 0.7 : 0.3 / (keys.length - 1)]),
  );
  return { type, probabilities, ...(type === 'choice' ? { choice: keys.at(-1) } : { legend: { ...criteria } }) };
}
