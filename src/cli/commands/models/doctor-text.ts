import { byteSize, oneLine } from '../../../core/wording.js';
import type { Check, DoctorReport } from '../../../jobs/doctor/report.js';
import { columns } from '../../output.js';

const HEADINGS = ['ENGINE', 'UNITS', 'RESULT', 'ERROR', 'COLD LOAD', 'WARM LOAD', 'LATENCY', 'OPERATIONS'];
const REFERENCES = { pytorch: "PyTorch's stored values", portable: "the portable engine's faithful graph" };

export function doctorText(report: DoctorReport): string {
  const { problems, warnings, reference, others } = report;
  const checks = [report, ...others].flatMap((each) => each.checks);
  const notes = new Set(
    checks.flatMap((check) => (check.status === 'skipped' ? check.error?.message : check.notices) ?? []),
  );
  // The line on Core ML already says why it is missing.
  notes.delete(report.coreml.error?.message ?? '');
  const scope = warnings.length > 0 ? 'on the units that this model uses, ' : '';
  const closing = [
    ...[...notes].map((note) => `Note: ${note}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...problems.map((problem) => `Problem: ${problem}`),
    report.ok ? `OK: ${scope}every probability is within ${reference.tolerance} of the reference.` : 'FAILED',
  ];
  const tableOf = (each: Pick<DoctorReport, 'checks'>): string => columns([HEADINGS, ...each.checks.map(rowOf)]);
  const tables = [tableOf(report), ...others.map((other) => `${oneLine(other.name)}\n${tableOf(other)}`)];
  return `${columns(factsOf(report))}\n${tables.join('\n')}\n${closing.map(oneLine).join('\n')}\n`;
}

function factsOf({ system, coreml, cache, hub_cache, model, reference, checks }: DoctorReport): string[][] {
  const usedGpu = checks.some((check) => check.units === 'cpu-gpu' && check.max_error !== undefined);
  const devices =
    coreml.devices?.map(({ kind, cores }) => (cores ? `${kind} (${cores} cores)` : kind)) ??
    (usedGpu ? ['cpu', 'gpu'] : ['cpu']);
  return [
    ['kev-serve', `${system.kev_serve} on Node ${system.node}`],
    ['System', `${coreml.os ?? system.os}, ${system.arch}`],
    ['Hardware', `${system.cpu}, ${system.cores} cores, ${Math.round(system.memory_bytes / 2 ** 30)} GiB`],
    ['Addon', coreml.addon ?? `none: ${coreml.error?.message}`],
    ['Devices', devices.join(', ')],
    ['Cache', `${cache.path} (${byteSize(cache.bytes)}${cache.writable ? '' : ', not writable'})`],
    ['Hub cache', hub_cache],
    ['Model', `${model.name} (${model.package})`],
    ['Reference', `${REFERENCES[reference.source]}, ${reference.requests} requests`],
  ];
}

function rowOf(check: Check): string[] {
  const { engine, units, status, max_error: error } = check;
  if (error === undefined) return [engine, units, status];
  const times = [check.cold_load_ms, check.warm_load_ms, check.latency_ms?.toFixed(1)].map((time) => `${time} ms`);
  return [engine, units, status, error.toFixed(6), ...times, placeOf(check)];
}

function placeOf({ engine, units, graph, operations }: Check): string {
  if (engine === 'portable') return `${units === 'cpu' ? 'all on cpu' : 'on gpu and cpu'} (${graph} graph)`;
  if (!operations) return 'not reported';
  const busiestFirst = Object.entries(operations).sort(([, a], [, b]) => b - a);
  return busiestFirst.map(([device, count]) => `${count} on ${device}`).join(', ');
}
