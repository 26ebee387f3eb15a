// Only compiled, by types.test.ts. An unused @ts-expect-error fails the compile.
import { HostedKev } from 'kev-serve/electron';
import { connect } from 'kev-serve/electron/renderer';

const request = { state: '', questions: { team: { type: 'choice', criteria: { a: null, b: null } } } } as const;

await using hosted = await HostedKev.load();
(await hosted.decide(request)).answers.team.choice satisfies 'a' | 'b';
(await connect().decide(request)).answers.team.choice satisfies 'a' | 'b';
// @ts-expect-error: no such question was asked
(await hosted.decide(request)).answers.other;
// @ts-expect-error: a page cannot choose a path
await connect().decide(request, { modelDir: 'elsewhere' });
