import { shellWord } from '../shell-word.js';

// The key is never copied: a snippet reads it from the environment.

export interface Call {
  readonly url: string;
  readonly body: string;
  readonly needsKey: boolean;
}

/** The shell's own printf takes a body of any length, where an argument of curl could be too long. */
export function curlSnippet({ url, body, needsKey }: Call): string {
  return [
    `printf %s ${shellWord(body)} | curl ${shellWord(url)}`,
    "-H 'Content-Type: application/json'",
    ...(needsKey ? ['-H "Authorization: Bearer $KEV_API_KEY"'] : []),
    '--data-binary @-',
  ].join(' \\\n  ');
}

/** It has no await and no types of Node's, so it runs in CommonJS too, and compiles with no settings or packages. */
export function typeScriptSnippet({ url, body, needsKey }: Call): string {
  const key = `const { env } = (globalThis as unknown as { process: { env: Record<string, string> } }).process;\n\n`;
  return `${needsKey ? key : ''}fetch(${JSON.stringify(url)}, {
  method: 'POST',
  headers: { 'Content-Type': 'application/json'${needsKey ? ", Authorization: 'Bearer ' + env.KEV_API_KEY" : ''} },
  body: ${bodyExpression(body)},
})
  .then((response) => response.json())
  .then((reply) => {
    const { answers, error } = reply as { answers?: unknown; error?: string };
    if (error) throw new Error(error);
    console.log(JSON.stringify(answers, null, 2));
  });
`;
}

/** An object reads best, but it would reorder keys like "10", respell 1.0 and lose __proto__. Text keeps those. */
function bodyExpression(body: string): string {
  const value = JSON.parse(body);
  const compact = body.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, (_, text) =>
    text ? JSON.stringify(JSON.parse(text)) : '',
  );
  if (JSON.stringify(value) !== compact || body.includes('"__proto__"')) return JSON.stringify(compact);
  return `JSON.stringify(${JSON.stringify(value, null, 2).replaceAll('\n', '\n  ')})`;
}
