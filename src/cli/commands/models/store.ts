import type { LoadOptions } from '../../../core/options.js';
import { byteSize, printable } from '../../../core/wording.js';
import { locateEncoder } from '../../../embedders/locate.js';
import { modelsIn } from '../../../families/index.js';
import { graphAskedFor, locateModel } from '../../../loading/locate-model.js';
import { notice } from '../../../loading/notice.js';
import { clearCache, describeCache } from '../../../store/derived-files.js';
import { hubCacheDir } from '../../../store/hub/settings.js';
import { type ListedModel, listModels } from '../../../store/model-list.js';
import { columns, print, printJson } from '../../output.js';
import { showDownload } from '../../progress.js';

// The actions of `pull`, `models` and `cache`.

interface PullFlags extends Pick<LoadOptions, 'package' | 'engine'> {
  readonly embedder?: boolean;
}

export async function pull(model: string, flags: PullFlags): Promise<void> {
  const choice = { ...flags, model, download: true, refresh: true, onDownload: showDownload, notify: notice };
  if (flags.embedder) return print(`${await locateEncoder(model, choice)}\n`);
  // A pull is often for later, offline or on another machine, so it leaves nothing out unless it is told the engine.
  const use = flags.engine ? { forGraph: graphAskedFor(flags) } : { isForPortable: false };
  await print(`${(await locateModel({ ...choice, ...use })).modelDir}\n`);
}

export async function models({ json }: { json?: boolean }): Promise<void> {
  const listed = await listModels(modelsIn, { forGraph: graphAskedFor({}) });
  if (json) return printJson({ version: 1, hub_cache: hubCacheDir(), models: listed });
  const rows = listed.map((model) => [model.name, byteSize(model.bytes), model.status, about(model)]);
  await print(`${columns([['NAME', 'SIZE', 'STATUS', 'ABOUT'], ...rows])}\nHub cache: ${printable(hubCacheDir())}\n`);
}

function about({ description, missing_packages, portable_bytes }: ListedModel): string {
  if (missing_packages) return `${description}; pull adds ${missing_packages.join(' and ')}`;
  return portable_bytes ? `${description}; the portable engine needs only ${byteSize(portable_bytes)}` : description;
}

export async function cache(action: 'show' | 'clear', { json }: { json?: boolean }): Promise<void> {
  const summary = await (action === 'clear' ? clearCache() : describeCache());
  if (json) return printJson({ version: 1, cleared: action === 'clear', ...summary });
  const [size, path] = [byteSize(summary.bytes), printable(summary.path)];
  if (action === 'clear') return print(`Removed ${size} from ${path}\n`);
  const rows = summary.kinds.map(({ kind, count, bytes }) => [kind, String(count), byteSize(bytes)]);
  await print(`${columns([['KIND', 'ITEMS', 'SIZE'], ...rows])}\n${size} in ${path}\n`);
}
