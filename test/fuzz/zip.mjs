import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { fromBufferPromise } from 'yauzl';

/** `[name, bytes]` for each part. */
export async function unzip(bytes) {
  const [archive, parts] = [await fromBufferPromise(bytes, { lazyEntries: true }), []];
  for await (const entry of archive.eachEntry()) {
    parts.push([entry.fileName, await buffer(await archive.openReadStreamPromise(entry))]);
  }
  return parts;
}

/** A record that is zero but for these `{ offset: value }`, and the part's name after it. */
function record(size, words, name = '') {
  const bytes = Buffer.alloc(size);
  for (const [at, word] of Object.entries(words)) bytes.writeUInt32LE(word, Number(at));
  return Buffer.concat([bytes, Buffer.from(name)]);
}

/** Stores the parts uncompressed, with true checksums. */
export function zip(parts) {
  let [files, index] = [Buffer.of(), Buffer.of()];
  for (const [name, bytes] of parts) {
    const [sum, size] = [crc32(bytes), bytes.length];
    const entry = record(46, { 0: 0x02014b50, 16: sum, 20: size, 24: size, 28: name.length, 42: files.length }, name);
    index = Buffer.concat([index, entry]);
    files = Buffer.concat([
      files,
      record(30, { 0: 0x04034b50, 14: sum, 18: size, 22: size, 26: name.length }, name),
      bytes,
    ]);
  }
  const end = record(22, { 0: 0x06054b50, 8: parts.length * 0x10001, 12: index.length, 16: files.length });
  return Buffer.concat([files, index, end]);
}
