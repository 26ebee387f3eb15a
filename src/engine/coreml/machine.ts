import type { ComputeUnits } from '../../core/options.js';
import type { Addon, DeviceKind } from './addon.js';

const NAMED_HARDWARE: Partial<Record<ComputeUnits, { kind: DeviceKind; label: string }>> = {
  'cpu-gpu': { kind: 'gpu', label: 'GPU' },
  'cpu-ne': { kind: 'neural-engine', label: 'Neural Engine' },
};

/** The units that will really compute. Core ML falls back to the CPU silently, as on an Intel Mac or in a VM. */
export async function availableUnits(
  addon: Addon,
  wanted: ComputeUnits,
  onNotice?: (message: string) => void,
): Promise<ComputeUnits> {
  const hardware = NAMED_HARDWARE[wanted];
  if (!hardware) return wanted;
  // The list only informs the report, so failing to get it must not stop the load.
  const devices = await addon.computeDevices().catch(() => undefined);
  if (!devices || devices.some(({ kind }) => kind === hardware.kind)) return wanted;
  onNotice?.(`Core ML finds no ${hardware.label} on this Mac, so units ${wanted} run on the CPU`);
  return 'cpu';
}

/** A crash leaves no chance to report anything, so the OS version is logged beforehand where one is known to occur. */
export function knownCrashNotice(os: OsVersion): string | undefined {
  // The builds of 26.4 and 26.5.
  if (!/^25[EF]/.test(os.build)) return undefined;
  return `this is ${os.label}, where some Core ML models crash in Apple's libBNNS; if this one does, update to macOS 26.6`;
}

export interface OsVersion {
  /** For messages: "macOS 14.5, build 23F79". */
  readonly label: string;
  /** Changes with every OS update, and is safe in a file name. */
  readonly build: string;
  /** Such as 14.5. */
  readonly version: string;
}

/** Reads Foundation's description. Its words are localized, so only the shapes of the two numbers are relied on. */
export function parseOsVersion(text: string): OsVersion {
  const stated = /\d+(\.\d+)+/.exec(text)?.[0] ?? 'unknown';
  const build = /\d{2}[A-Z]\d+[a-z]?/.exec(text)?.[0];
  // A program built with an older SDK is told 16.0 or 10.16. The build stays true, and starts with Darwin's version.
  const darwin = Number.parseInt(build ?? '', 10);
  const version = build && /^(16\.|10\.16)/.test(stated) ? String(darwin >= 25 ? darwin + 1 : darwin - 9) : stated;
  return {
    label: build ? `macOS ${version}, build ${build}` : `macOS ${version}`,
    build: build ?? version.replaceAll('.', '_'),
    version,
  };
}
