// Only compiled, by exports.test.ts. Sets of names are checked one way, so that they may grow.
import type { IpcMain } from 'electron';
import type * as Main from 'kev-serve';
import { Kev, KevError, predict } from 'kev-serve';
import * as electron from 'kev-serve/electron';
import type {} from 'kev-serve/electron/preload';
import * as renderer from 'kev-serve/electron/renderer';

/** `satisfies` alone would pass `any`, and an optional field that is gone. */
declare function has<Wanted>(): <Given extends Wanted>(
  value: Given,
  ...faults: 0 extends 1 & Given ? [never] : keyof Wanted extends keyof Given ? [] : [never]
) => void;

const codes = [
  'invalid_option',
  'file_unreadable',
  'file_unwritable',
  'invalid_encoding',
  'invalid_json',
  'invalid_request',
  'limit_exceeded',
  'state_too_long',
  'branch_too_long',
  'too_many_options',
  'invalid_table',
  'invalid_label',
  'invalid_question_set',
  'invalid_calibration',
  'resume_mismatch',
  'model_not_found',
  'model_ambiguous',
  'model_config_invalid',
  'model_unsupported',
  'tokenizer_missing',
  'tokenizer_invalid',
  'delimiter_missing',
  'lfs_pointer',
  'dangling_link',
  'package_corrupt',
  'package_path_escape',
  'unsupported_operation',
  'hub_unauthorized',
  'hub_rate_limited',
  'download_failed',
  'checksum_mismatch',
  'cache_unwritable',
  'disk_full',
  'engine_unavailable',
  'compile_failed',
  'load_failed',
  'prediction_failed',
  'invalid_output',
  'listen_failed',
  'forbidden',
  'host_crashed',
  'busy',
  'aborted',
  'closed',
  'internal',
] as const;
codes satisfies readonly (Main.ErrorCode & electron.ErrorCode & renderer.ErrorCode)[];
// @ts-expect-error: the codes are a closed set
'no_such_code' satisfies Main.ErrorCode;
for (const Class of [KevError, electron.KevError, renderer.KevError]) {
  new Class('busy', 'message') satisfies Error;
  has<{ name: 'KevError'; code: Main.ErrorCode; details: Readonly<Record<string, unknown>> }>()(
    new Class('busy', 'message', { details: { limit: 1 }, cause: 1 }),
  );
}

const contents = ['text', 1, 1n, true, null, { a: 1 }, [1], new Map()];
for (const state of contents) {
  [
    { type: 'noul' },
    { type: 'noul', criteria: null },
    { type: 'noul', instructions: state, criteria: { true: state, false: state } },
  ] satisfies Main.NoulQuestion[];
  [
    { type: 'choice', criteria: new Map([['a', state]]) },
    { type: 'choice', instructions: state, criteria: { a: state, b: undefined } },
  ] satisfies Main.ChoiceQuestion[];
  ({ type: 'score', instructions: state, criteria: [state] }) satisfies Main.ScoreQuestion;
  ({ state, questions: {}, model: 'echoed' }) satisfies Main.DecisionRequest;
}
const questions = {
  team: { type: 'choice', criteria: { billing: null, tech: null } },
  late: { type: 'noul' },
  level: { type: 'score', criteria: ['low', 'high'] },
} as const satisfies Main.Questions;
type Asked = typeof questions;
Object.values(questions) satisfies Main.Question[];
const request: Main.DecisionRequest<Asked> = { state: 'text', questions };

declare function oneOf<const Value>(...values: Value[]): Value | undefined;
const options: Main.DecideOptions = {
  temperature: oneOf(1.5),
  overflow: oneOf('truncate', 'refuse'),
  maxTokens: oneOf(64),
  dateFacts: oneOf(true, false),
  signal: oneOf(AbortSignal.abort()),
};
options satisfies Pick<Main.LoadOptions, keyof Main.DecideOptions>;
const load: Main.LoadOptions = {
  model: oneOf('name'),
  download: oneOf(true, false),
  calibration: oneOf('file'),
  modelDir: oneOf('folder'),
  package: oneOf('name'),
  engine: oneOf('auto', 'coreml', 'portable'),
  units: oneOf('all', 'cpu', 'cpu-gpu', 'cpu-ne'),
  precision: oneOf('fp32', 'int8'),
  graph: oneOf('auto', 'faithful'),
  maxQueue: oneOf(1),
  cacheDir: oneOf('folder'),
  onProgress: (progress) => has<{ phase: string; bytes?: number; totalBytes?: number }>()(progress),
  onNotice: (message) => has<string>()(message),
};
[
  'reading',
  'downloading',
  'checking',
  'quantizing',
  'building',
  'staging',
  'compiling',
  'loading',
  'ready',
] satisfies Main.LoadProgress['phase'][];

declare const servedBy: Main.ServedBy;
has<{ model: string; engine: string; units: string; graph?: string; precision?: string }>()(servedBy);
['coreml', 'portable'] satisfies Main.ServedBy['engine'][];
['all', 'cpu', 'cpu-gpu', 'cpu-ne'] satisfies Main.ServedBy['units'][];
['fast', 'unpadded', 'faithful'] satisfies Main.ServedBy['graph'][];
['fp32', 'int8'] satisfies Main.ServedBy['precision'][];

declare const info: Main.ModelInfo;
has<{ served_by: Main.ServedBy; max_tokens: number; max_options: number; temperature: number }>()(info);

declare const count: Main.TokenCount;
has<{ state_tokens: number; question_tokens: Record<string, number>; input_tokens: number }>()(count);
has<{ longest_row: number; max_tokens: number; fits: boolean }>()(count);

type Team = 'billing' | 'tech';
declare const result: Main.DecisionResult<Asked>;
has<{ model: string; truncated?: true; option_keys?: string[]; probabilities?: number[]; chosen?: string }>()(result);
has<{ input_tokens: number; output_tokens: number; state_tokens?: number; state_tokens_used?: number }>()(result.usage);
has<Main.ServedBy & { passes?: string[] }>()(result.served_by);
const { team, late, level } = result.answers;
has<{ type: 'choice'; choice: Team; confidence: number; probabilities: Record<Team, number> }>()(team);
has<{ type: 'noul'; noul: number }>()(late);
has<{ type: 'score'; score: number; confidence: number }>()(level);
has<{ legend: Record<string, string>; probabilities: Record<string, number> }>()(level);
[team, team, late, level] satisfies [Main.ChoiceAnswer, Main.ChoiceAnswer<Team>, Main.NoulAnswer, Main.ScoreAnswer];
[team, late, level] satisfies Main.Answer[];
has<Main.NoulAnswer>()(late as Main.Answer<Main.NoulQuestion>);

declare const outcome: Main.DecisionOutcome<Asked>;
if (outcome.error) has<KevError>()(outcome.error);
else has<typeof result>()(outcome);
declare const generated: Main.GeneratedAnswer<Asked>;
if (generated.id === 'late') has<{ answer: Main.NoulAnswer; truncated?: true }>()(generated);

await Kev.load();
await electron.HostedKev.load();
await using kev: Kev = await Kev.load(load);
await using hosted: electron.HostedKev = await electron.HostedKev.load(load);
const page: renderer.RendererKev = renderer.connect();
for (const model of [kev, hosted]) {
  has<Main.ModelInfo>()(model.info);
  has<Promise<void>>()(model.close());
}
has<typeof result>()(await kev.decide(request));
has<typeof result>()(await hosted.decide(request));
has<typeof result>()(await page.decide(request));
has<typeof result>()(await predict(undefined, request));
for (const given of [request, '{}']) {
  has<Main.DecisionResult>()(await kev.decide(given, options));
  has<Main.DecisionResult>()(await hosted.decide(given, options));
  has<Main.DecisionResult>()(await page.decide(given, options));
  has<Main.DecisionResult>()(await predict('folder', given, load));
  for (const model of [kev, hosted, page]) has<Main.TokenCount>()(await model.countTokens(given, options));
  has<(typeof outcome)[]>()(await kev.decideMany(new Set([given]), options));
  has<AsyncGenerator<typeof generated, void, undefined>>()(kev.generate(given, options));
}
declare const states: Iterable<string> | AsyncIterable<object>;
has<AsyncGenerator<typeof outcome, void, undefined>>()(kev.stream(states, questions, options));

has<Main.ModelInfo>()(await page.info());
has<() => void>()(page.onProgress((progress) => has<Main.LoadProgress>()(progress)));
has<string>()(electron.PRELOAD_PATH);
declare const ipcMain: IpcMain;
const pages: electron.RendererServerOptions = { pages: ['app://page/', new URL('app://page/')] };
for (const model of [hosted, Promise.resolve(hosted)]) {
  const server: electron.RendererServer = electron.serveRenderers(ipcMain, model, pages);
  server.reportProgress({ phase: 'downloading', bytes: 1, totalBytes: 2 });
  server.close();
}
