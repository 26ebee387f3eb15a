// The key is never copied: a snippet reads it from the environment.

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curlSnippet({ url, body, needsKey }) {
  return [
    `curl ${shellWord(url)}`,
    "-H 'Content-Type: application/json'",
    ...(needsKey ? ['-H "Authorization: Bearer $KEV_API_KEY"'] : []),
    `--data-binary ${shellWord(body)}`,
  ].join(' \\\n  ');
}

export function typeScriptSnippet({ url, body, needsKey }) {
  const key = needsKey ? ", Authorization: 'Bearer ' + process.env.KEV_API_KEY" : '';
  return `const response = await fetch(${JSON.stringify(url)}, {
  method: 'POST',
  headers: { 'Content-Type': 'application/json'${key} },
  body: ${bodyExpression(body)},
});
const result = await response.json();
if (!response.ok) throw new Error(result.error);
console.log(result.answers);
`;
}

/** An object reads best, but it would reorder keys like "10", respell 1.0 and lose __proto__. Text keeps those. */
function bodyExpression(body) {
  const value = JSON.parse(body);
  const compact = body.replace(/("(?:[^"\\]|\\.)*")|\s+/g, '$1');
  if (JSON.stringify(value) !== compact || body.includes('"__proto__"')) return JSON.stringify(compact);
  return `JSON.stringify(${JSON.stringify(value, null, 2).replaceAll('\n', '\n  ')})`;
}
