import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

type Field = number | Uint8Array;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * One protobuf message, read without a schema. Nested messages are decoded only when asked for, so nothing recurses.
 * Damaged bytes throw a plain Error.
 */
export class Message {
  private readonly fields = new Map<number, Field[]>();

  constructor(bytes: Uint8Array) {
    const reader = new BinaryReader(bytes);
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      const value = readField(reader, wireType);
      const earlier = this.fields.get(number);
      if (earlier) earlier.push(value);
      else this.fields.set(number, [value]);
    }
  }

  has(number: number): boolean {
    return this.fields.has(number);
  }

  integer(number: number): number {
    const last = this.fields.get(number)?.at(-1) ?? 0;
    return typeof last === 'number' ? last : (unpack(last).at(-1) ?? 0);
  }

  /** Repeated integers, packed or not. */
  integers(number: number): number[] {
    return (this.fields.get(number) ?? []).flatMap((field) => (typeof field === 'number' ? field : unpack(field)));
  }

  /** Repeated fixed-width numbers, packed or not, as their bytes. */
  joinedBytes(number: number): Uint8Array {
    return Buffer.concat(this.allBytes(number));
  }

  string(number: number): string {
    return this.strings(number).at(-1) ?? '';
  }

  strings(number: number): string[] {
    return this.allBytes(number).map((bytes) => utf8.decode(bytes));
  }

  /** An absent message reads as an empty one, as in proto3. */
  message(number: number): Message {
    return new Message(this.allBytes(number).at(-1) ?? new Uint8Array());
  }

  messages(number: number): Message[] {
    return this.allBytes(number).map((bytes) => new Message(bytes));
  }

  /** A map from strings to messages. */
  map<Value>(number: number, read: (value: Message) => Value): Map<string, Value> {
    return new Map(this.messages(number).map((entry) => [entry.string(1), read(entry.message(2))]));
  }

  private allBytes(number: number): Uint8Array[] {
    return (this.fields.get(number) ?? []).map((field) => {
      if (typeof field === 'number') throw new Error(`field ${number} is a number where bytes belong`);
      return field;
    });
  }
}

function readField(reader: BinaryReader, wireType: WireType): Field {
  switch (wireType) {
    case WireType.Varint:
      return readInteger(reader);
    case WireType.LengthDelimited:
      return reader.bytes();
    case WireType.Bit32:
    case WireType.Bit64:
      return reader.skip(wireType);
    default:
      throw new Error(`wire type ${wireType} is not used in this format`);
  }
}

/** Most integers are short, and need no bigint. */
function readInteger(reader: BinaryReader): number {
  const start = reader.pos;
  const small = reader.uint32();
  if (reader.pos - start <= 4) return small;
  reader.pos = start;
  return Number(reader.int64());
}

function unpack(bytes: Uint8Array): number[] {
  const reader = new BinaryReader(bytes);
  const values: number[] = [];
  while (reader.pos < reader.len) values.push(readInteger(reader));
  return values;
}
