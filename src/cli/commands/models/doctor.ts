import { constants } from 'node:os';
import { sep } from 'node:path';
import { type DoctorOptions, runDoctor } from '../../../jobs/doctor/doctor.js';
import type { DoctorReport } from '../../../jobs/doctor/report.js';
import { notice } from '../../../loading/notice.js';
import { checkLoadOptions } from '../../../runtime/options.js';
import { homeDir } from '../../../store/home-dir.js';
import { print, printJson } from '../../output.js';
import { showDownload } from '../../progress.js';
import { doctorText } from './doctor-text.js';

type DoctorFlags = Pick<DoctorOptions, 'model' | 'modelDir' | 'package' | 'engine' | 'units'> & { json?: boolean };

export async function doctor({ json, ...flags }: DoctorFlags): Promise<void> {
  checkLoadOptions(flags);
  // An interrupted run must still remove its temporary copy of the model.
  const interruption = new AbortController();
  const { signal } = interruption;
  for (const name of ['SIGINT', 'SIGTERM'] as const)
    process.once(name, () => interruption.abort(constants.signals[name]));
  const onStep = (step: string): unknown => process.stderr.isTTY && notice(`${step}…`);
  try {
    const report = withoutHome(await runDoctor({ ...flags, download: true, onDownload: showDownload, onStep, signal }));
    await (json ? printJson(report) : print(doctorText(report)));
    process.exitCode = report.ok ? 0 : 1;
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = 128 + signal.reason;
  }
}

/** The report gets pasted in public, and the home folder's path holds the user's name. */
function withoutHome(report: DoctorReport): DoctorReport {
  const home = homeDir();
  if (home.length <= sep.length) return report;
  return JSON.parse(JSON.stringify(report), (_key, value) =>
    typeof value === 'string' ? value.replaceAll(home + sep, `~${sep}`) : value,
  );
}
