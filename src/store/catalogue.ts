import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { outsideAsar } from '../core/asar.js';
import { KevError, messageOf } from '../core/errors.js';
// A bundler may move this file ahead of the entry point's own check.
import '../files/product.js';

export interface PinnedFile {
  /** Within the repository, with forward slashes. */
  readonly path: string;
  /** Where it is not published, the Hub says. */
  readonly size?: number;
  readonly sha256: string;
}

export interface CatalogueEntry {
  readonly name: string;
  readonly description: string;
  /** On the Hugging Face Hub. */
  readonly repo: string;
  /** A commit. */
  readonly revision: string;
  /** Of a model that has several, the one that answers most requests. */
  readonly package: string;
  /** Whether its package is the one that answers when a folder holds several. */
  readonly isDefault: boolean;
  /** The whole download, where the files' sizes are not published. */
  readonly approximateBytes?: number;
  /** The download for the portable engine, where that needs less. */
  readonly approximatePortableBytes?: number;
  /** What the portable engine holds in memory, for a model that is refused where that does not fit. */
  readonly approximatePortableMemory?: number;
  /** All that the model needs. Nothing else is downloaded. They are fetched in this order. */
  readonly files: readonly PinnedFile[];
}

/** A BERT encoder with a short name. */
export interface EmbedderEntry extends Pick<CatalogueEntry, 'name' | 'description' | 'repo' | 'revision'> {
  readonly usesMiddleLayer: boolean;
  /** The publisher's files, from which it is built. One that has none ships in models/. */
  readonly files?: readonly PinnedFile[];
}

const MODELS = new URL('../../models/', import.meta.url);

export const STARTER = 'starter';
export const STARTER_1 = 'starter-1';
/** The embedder that is a part of the starter. */
export const MINILM = 'minilm';
export const DEFAULT_EMBEDDER = 'e5-small-v2';

/** The models that ship in the package, with their descriptions. */
export const BUNDLED: ReadonlyMap<string, string> = new Map([
  [STARTER, 'a small English model for topics, tone and plain facts; not Kev'],
  [STARTER_1, 'the first starter, for files that were made with it; topics and tone only'],
]);

/** Users' files from before the present starter hold it, beside the name "starter". */
export const STARTER_1_FINGERPRINT = '219aedc45f4b6195e3189b7008ab71c1d174e78031b5ee122ddba522bbd3fd5e';

/** The starter as first released. Its topic network is the present one's, and its reader is gone. */
const FORMER_STARTER_FINGERPRINT = '08f24b30a08eecae5f025d2634a3ea059b0888486d7122629399b301f808e68e';

/** Whether a file that holds `saved` was made with the former build of this model, and may still be used. */
export function isFormerBuild(saved: unknown, model: { name: string; fingerprint: string }): boolean {
  return model.name === STARTER && saved === FORMER_STARTER_FINGERPRINT && saved !== model.fingerprint;
}

export function bundledDir(name: string): string {
  return outsideAsar(fileURLToPath(new URL(name, MODELS)), existsSync);
}

export const { models: CATALOGUE, embedders: EMBEDDERS } = readCatalogue();

export function embedderNamed(name: string): EmbedderEntry | undefined {
  return EMBEDDERS.find((entry) => entry.name === name.toLowerCase());
}

function readCatalogue(): { models: readonly CatalogueEntry[]; embedders: readonly EmbedderEntry[] } {
  try {
    return JSON.parse(readFileSync(new URL('catalogue.json', MODELS), 'utf8'));
  } catch (cause) {
    const message = `this copy of kev-serve is incomplete (${messageOf(cause)}); ship the whole package with its dependencies, as its docs/install.md shows for Next.js`;
    throw new KevError('engine_unavailable', message, { cause });
  }
}

export const STARTER_NOTICE =
  'using the small bundled starter model, which is not Kev; for Kev, add --model kev-0.8b, or the older and smaller --model kev-0.5b';
