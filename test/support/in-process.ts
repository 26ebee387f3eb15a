// Runs a command in the test's own process, which saves Node's start and all the imports.
import { PassThrough, Writable } from 'node:stream';

/** The variables that kev-serve itself reads. Node and native code read others only when a process starts. */
const OWN_VARIABLE = /^(KEV_|HF_|HUGGING|XDG_|\w+_proxy$)/i;
const SIGNALS = ['SIGINT', 'SIGTERM'];

/** The environment outside the command that is now running here, if one is. */
let outside: NodeJS.ProcessEnv | undefined;

export const testEnvironment = () => outside ?? process.env;

export function canRunHere(args, env) {
  // Core ML takes over the real standard output.
  const mayUseCoreML = process.platform === 'darwin' || args.includes('coreml') || process.env.KEV_COREML_ADDON;
  const endsItsProcess = args[0] === 'mcp' || args[0] === 'doctor';
  return !outside && !mayUseCoreML && !endsItsProcess && Object.keys(env).every((name) => OWN_VARIABLE.test(name));
}

export async function runHere(args, { input, env, cwd }) {
  outside = { ...process.env };
  const printed = { stdout: [], stderr: [] };
  const into = (chunks) => new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) });
  const streams = { stdin: new PassThrough().end(input), stdout: into(printed.stdout), stderr: into(printed.stderr) };
  const real = Object.keys(streams).map((name) => [name, Object.getOwnPropertyDescriptor(process, name)]);
  const [folder, listeners] = [process.cwd(), SIGNALS.flatMap((signal) => process.listeners(signal))];
  try {
    const { runProgram } = await import('../../dist/cli/program.js');
    for (const [name, value] of Object.entries(streams)) Object.defineProperty(process, name, { value });
    setVariables(Object.keys(env), env);
    process.chdir(cwd);
    await runProgram(args);
    const [stdout, stderr] = Object.values(printed).map((chunks) => Buffer.concat(chunks).toString());
    return { status: process.exitCode ?? 0, stdout, stderr };
  } finally {
    process.exitCode = undefined;
    process.chdir(folder);
    setVariables(Object.keys(env), outside);
    Object.defineProperties(process, Object.fromEntries(real));
    for (const signal of SIGNALS) {
      for (const added of process.listeners(signal).filter((each) => !listeners.includes(each)))
        process.off(signal, added);
    }
    outside = undefined;
  }
}

function setVariables(names, values) {
  for (const name of names) {
    if (values[name] === undefined) delete process.env[name];
    else process.env[name] = values[name];
  }
}
