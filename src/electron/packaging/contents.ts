import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { KevError } from '../../core/errors.js';

// What a packaged app needs of kev-serve, whichever packager builds it.

/** What the server, the command and the addon's build use. Without transformers, its tokenizer is used directly. */
const NOT_IN_APPS = [
  ...['@huggingface/transformers', '@modelcontextprotocol/server', 'fastify', 'prom-client'],
  ...['cli-progress', 'commander', 'open', 'node-addon-api', 'node-gyp'],
];
/** onnxruntime's for CUDA and DirectML, and a second copy of the Mac's. */
const UNUSED_LIBRARIES = ['libonnxruntime_providers_*', 'DirectML.dll', 'libonnxruntime.*.*.*.dylib'];

export interface Contents {
  /** The folder of each package that kev-serve needs, and its name. */
  readonly needed: ReadonlyMap<string, string>;
  /** Globs for those folders, which workers and native code need as real files. */
  readonly unpacked: readonly string[];
  /** Globs for the files that neither kev-serve nor the app needs on this system. */
  unneeded(platform: string, arch: string): string[];
  /** Throws if the app is for a Mac, and would have no Core ML addon. */
  checkAddon(platform: string, arch: string): void;
}

export function contentsOf(appFolder: string): Contents {
  const own = findPackage('kev-serve', appFolder);
  if (!own) {
    throw new KevError(
      'invalid_option',
      `kev-serve is not installed in ${appFolder}; add it to the app's dependencies`,
    );
  }
  const needed = dependenciesOf(own, NOT_IN_APPS).set(own, 'kev-serve');
  const ofApp = new Set(dependenciesOf(appFolder, ['kev-serve']).values());
  const kept = new Set([...needed.values(), ...ofApp]);
  const spare = [...new Set(dependenciesOf(own, []).values())].filter((name) => !kept.has(name));
  // An onnxruntime of the app's own may load them.
  const libraries = ofApp.has('onnxruntime-node') ? [] : UNUSED_LIBRARIES;
  return {
    needed,
    unpacked: Array.from(new Set(needed.values()), (name) => `**/node_modules/${name}`),
    unneeded: (platform, arch) =>
      [
        ...spare,
        ...libraries.map((name) => `onnxruntime-node/bin/*/*/*/${name}`),
        `onnxruntime-node/bin/*/!(${systemOf(platform)})`,
        `onnxruntime-node/bin/*/*/!(${arch})`,
        `kev-serve/prebuilds/!(${systemOf(platform)}-${arch})`,
        'kev-serve/{docs,examples,native,dist/playground}',
      ].map((path) => `**/node_modules/${path}`),
    checkAddon(platform, arch) {
      if (systemOf(platform) !== 'darwin' || existsSync(join(own, `prebuilds/darwin-${arch}/kev_coreml.node`))) return;
      throw new KevError(
        'engine_unavailable',
        `kev-serve has no Core ML addon for ${arch} Macs, and a packaged app cannot build one; ` +
          `run "node node_modules/kev-serve/native/build-addon.mjs" on such a Mac, then package the app again`,
      );
    },
  };
}

/** Packagers count the Mac App Store as a platform of its own. */
const systemOf = (platform: string): string => (platform === 'mas' ? 'darwin' : platform);

/** By Node's own search, since a package's `exports` may hide its package.json. */
function findPackage(name: string, from: string): string | undefined {
  const places = createRequire(join(realpathSync(from), 'package.json')).resolve.paths(`${name}/`) ?? [];
  return places.map((place) => join(place, name)).find((folder) => existsSync(join(folder, 'package.json')));
}

/** All that a package brings with it, by folder, leaving out some of its direct dependencies. */
function dependenciesOf(folder: string, without: readonly string[], found = new Map<string, string>()) {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const place = without.includes(name) ? undefined : findPackage(name, folder);
    if (place && !found.has(place)) dependenciesOf(place, [], found.set(place, name));
  }
  return found;
}
