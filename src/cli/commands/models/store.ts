import { byteSize, printable } from '../../../core/wording.js';
import { modelsIn } from '../../../families/index.js';
import { locateModel } from '../../../runtime/locate-model.js';
import { notice } from '../../../runtime/notice.js';
import { clearCache, describeCache } from '../../../store/derived-files.js';
import { hubCacheDir } from '../../../store/hub/settings.js';
import { listModels } from '../../../store/model-list.js';
import { columns, print, printJson } from '../../output.js';
import { showDownload } from '../../progress.js';

// The actions of `pull`, `models` and `cache`.

export async function pull(model: string, flags: { package?: string }): Promise<void> {
  const choice = { ...flags, model, download: true, refresh: true, onDownload: showDownload, notify: notice };
  await print(`${(await locateModel(choice)).modelDir}\n`);
}

export async function models({ json }: { json?: boolean }): Promise<void> {
  const listed = await listModels(modelsIn);
  if (json) return printJson({ version: 1, hub_cache: hubCacheDir(), models: listed });
  const rows = listed.map(({ name, bytes, status, description }) => [name, byteSize(bytes), status, description]);
  await print(`${columns([['NAME', 'SIZE', 'STATUS', 'ABOUT'], ...rows])}\nHub cache: ${printable(hubCacheDir())}\n`);
}

export async function cache(action: 'show' | 'clear', { json }: { json?: boolean }): Promise<void> {
  const summary = await (action === 'clear' ? clearCache() : describeCache());
  if (json) return printJson({ version: 1, cleared: action === 'clear', ...summary });
  const [size, path] = [byteSize(summary.bytes), printable(summary.path)];
  if (action === 'clear') return print(`Removed ${size} from ${path}\n`);
  const rows = summary.kinds.map(({ kind, count, bytes }) => [kind, String(count), byteSize(bytes)]);
  await print(`${columns([['KIND', 'ITEMS', 'SIZE'], ...rows])}\n${size} in ${path}\n`);
}
