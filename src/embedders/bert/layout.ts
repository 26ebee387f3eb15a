/** A BERT encoder's folder as kev-serve stores it, whether it is bundled or was built from a publisher's files. */
export const FILES = {
  settings: 'embedder.json',
  package: 'encoder.mlpackage',
  host: 'host.safetensors',
  tokenizer: 'tokenizer',
} as const;
