import { readSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { KevError } from '../../core/errors.js';
import { formatCount } from '../../core/wording.js';
import { openModelFile } from '../../files/model-files.js';

/** A table of fp16 embeddings with no header. It stays on disk: it can be half a gigabyte. */
export class EmbeddingFile {
  private constructor(
    private readonly file: FileHandle,
    private readonly path: string,
    private readonly rows: number,
    private readonly width: number,
  ) {}

  /** `config` names the file that gave the sizes. */
  static async open(path: string, rows: number, width: number, config = 'config.json'): Promise<EmbeddingFile> {
    const file = await openModelFile(path, () => damagedTable(path, 'is missing'));
    const [{ size }, expected] = [await file.stat(), rows * width * 2];
    if (size === expected) return new EmbeddingFile(file, path, rows, width);
    await file.close();
    throw damagedTable(path, `has ${formatCount(size)} bytes, where its ${config} calls for ${formatCount(expected)}`);
  }

  /** Reads in step: a row takes microseconds, far less than a trip to the thread pool. */
  gather(ids: Int32Array, values: Uint16Array): void {
    const { width } = this;
    const firstSeen = new Map<number, number>();
    ids.forEach((id, index) => {
      const earlier = firstSeen.get(id);
      if (earlier !== undefined) values.copyWithin(index * width, earlier * width, (earlier + 1) * width);
      else {
        this.read(id, values, index);
        firstSeen.set(id, index);
      }
    });
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private read(id: number, into: Uint16Array, index: number): void {
    if (id >= this.rows) {
      const message = `the tokenizer gave token ${id}, and ${this.path} has only ${formatCount(this.rows)}; use the tokenizer that came with the package`;
      throw new KevError('tokenizer_invalid', message, { details: { path: this.path } });
    }
    const bytes = this.width * 2;
    if (readSync(this.file.fd, into, index * bytes, bytes, id * bytes) < bytes) {
      throw damagedTable(this.path, 'was cut while in use');
    }
  }
}

export function damagedTable(path: string, problem: string): KevError {
  return new KevError('package_corrupt', `${path} ${problem}; download or copy it again`, { details: { path } });
}
