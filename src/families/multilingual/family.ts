import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import { KevError } from '../../core/errors.js';
import { FILES } from '../../embedders/bert/layout.js';
import { bundledDir, type EmbedderEntry, embedderNamed } from '../../store/catalogue.js';
import { hashFile } from '../../store/fingerprint.js';
import { filesOfPackage } from '../../store/model-layout.js';
import type { Family } from '../family.js';

// A multilingual sentence encoder, built from its publisher's weights, under a small head that ships with kev-serve.
// models/multilingual/README.md explains it.

const MULTILINGUAL = 'multilingual';

export const multilingual: Family = {
  modelsIn(paths) {
    if (!paths.includes(FILES.settings)) return [];
    const required = [...filesOfPackage(FILES.package), FILES.host];
    const wanted = [FILES.settings, FILES.tokenizer, FILES.package, FILES.host];
    return [{ packages: [FILES.package], isOnlyModel: true, wanted, required }];
  },
  async read({ modelDir: folder, package: given }) {
    if (given !== undefined && basename(given) !== FILES.package) {
      throw new KevError('invalid_option', `this model has only the package ${FILES.package}; leave --package out`);
    }
    const { bertNetwork, readSettings } = await import('../../embedders/bert/folder.js');
    const settings = await readSettings(folder);
    const { repo, revision, usesMiddleLayer } = embedderNamed(MULTILINGUAL) as EmbedderEntry;
    if (settings.repo !== repo || settings.commit !== revision) {
      const message = `${settings.repo} only embeds texts, and answers no questions; give it to teach or label as --embedder`;
      throw new KevError('model_unsupported', message, { details: { path: folder } });
    }
    const program = { packagePath: join(folder, FILES.package) };
    const headPath = join(bundledDir(MULTILINGUAL), 'head.safetensors');
    return {
      plainName: MULTILINGUAL,
      packages: [program.packagePath],
      units: 'all',
      encoder: { script: new URL('./encoder.js', import.meta.url), options: { folder, settings } },
      // By the commit, so that users' files outlive a change in how the package is built.
      fingerprint: async () =>
        createHash('sha256')
          .update(`${repo}@${revision} ${await hashFile(headPath, undefined)}`)
          .digest('hex'),
      programs: async () => [program],
      async open(backend, options) {
        const network = bertNetwork(MULTILINGUAL, { folder, settings, cacheDir: options.cacheDir }, usesMiddleLayer);
        return (await import('./runner.js')).openRunner({ network, settings, headPath }, backend, options);
      },
    };
  },
};
