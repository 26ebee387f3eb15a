// Only compiled, by call-shapes.test.ts. An unused @ts-expect-error fails the compile.
import { Kev } from 'kev-serve';

await using kev = await Kev.load();
const questions = {
  team: { type: 'choice', criteria: { billing: null, tech: null } },
  late: { type: 'noul' },
} as const;

for (const outcome of await kev.decideMany([{ state: 'a', questions }])) {
  // @ts-expect-error: it may have failed
  outcome.answers.team;
  if (!outcome.error) outcome.answers.team.choice satisfies 'billing' | 'tech';
}

for await (const { id, answer } of kev.generate({ state: 'a', questions })) {
  if (id === 'team') answer.choice satisfies 'billing' | 'tech';
  else answer.noul satisfies number;
}

for await (const { answers, error } of kev.stream(['a'], { late: { type: 'noul' } })) {
  if (error) continue;
  answers.late.noul satisfies number;
  // @ts-expect-error: it was not asked
  answers.team;
}
