import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export interface CatalogueEntry {
  readonly name: string;
  /** On the Hugging Face Hub. */
  readonly repo: string;
  /** The package that answers when the folder holds several. */
  readonly package: string;
}

const MODELS = new URL('../../models/', import.meta.url);

export const STARTER_DIR = fileURLToPath(new URL('starter', MODELS));

/** The published models, the recommended one first. */
export const CATALOGUE: readonly [CatalogueEntry, ...CatalogueEntry[]] = JSON.parse(
  readFileSync(new URL('catalogue.json', MODELS), 'utf8'),
).models;
