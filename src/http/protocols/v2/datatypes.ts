import { narrowHalf, widenHalves } from '../../../core/half.js';
import { JsonNumber, type JsonValue } from '../../../core/json/value.js';
import { floatText } from '../../../core/python-numbers.js';

/** A tensor's elements as parts of a state. Both encodings of a value give the same result, or undefined if it is none. */
export interface Datatype {
  /** Of one element. BYTES elements each state their own. */
  readonly bytes: number;
  fromJson(value: JsonValue): JsonValue | undefined;
  fromBinary(view: DataView, at: number): JsonValue | undefined;
}

function integers(bytes: number, isSigned: boolean): Datatype {
  const wrap = (value: bigint): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(bytes * 8, value);
  return {
    bytes,
    fromJson(value) {
      if (!(value instanceof JsonNumber) || Math.abs(Number(value.text)) > 2 ** 64) return undefined;
      // A fraction is cut off, as numpy does for a client that sends the same data as binary.
      const whole = BigInt(/^-?\d+$/.test(value.text) ? value.text : Math.trunc(Number(value.text)));
      return wrap(whole) === whole ? new JsonNumber(String(whole)) : undefined;
    },
    fromBinary(view, at) {
      let bits = 0n;
      for (let byte = bytes - 1; byte >= 0; byte--) bits = (bits << 8n) | BigInt(view.getUint8(at + byte));
      return new JsonNumber(String(wrap(bits)));
    },
  };
}

function floats(
  bytes: number,
  round: (value: number) => number,
  read: (view: DataView, at: number) => number,
): Datatype {
  /** The shortest decimal that gives the same float: FP32's 1.2300000190734863 was written as 1.23. */
  function cell(value: number): JsonValue | undefined {
    if (!Number.isFinite(value)) return undefined;
    for (let digits = 1; value !== 0 && bytes < 8; digits++) {
      const short = Number(value.toPrecision(digits));
      if (round(short) === value) return new JsonNumber(floatText(short));
    }
    return new JsonNumber(floatText(value));
  }
  return {
    bytes,
    fromJson: (value) => (value instanceof JsonNumber ? cell(round(Number(value.text))) : undefined),
    // Data frames mark a missing value with NaN, and JSON has no infinity.
    fromBinary: (view, at) => cell(read(view, at)) ?? null,
  };
}

const halfOf = (bits: number): number => widenHalves(Uint16Array.of(bits))[0] as number;

const TRUTHS = new Map<unknown, boolean>([
  [true, true],
  [false, false],
  ['1', true],
  ['0', false],
]);

export const BYTES: Datatype = {
  bytes: 0,
  fromJson: (value) => (typeof value === 'string' ? value : undefined),
  fromBinary: () => undefined,
};

export const DATATYPES: ReadonlyMap<string, Datatype> = new Map(
  Object.entries({
    BYTES,
    BOOL: {
      bytes: 1,
      fromJson: (value) => TRUTHS.get(value instanceof JsonNumber ? value.text : value),
      fromBinary: (view, at) => view.getUint8(at) !== 0,
    } satisfies Datatype,
    FP16: floats(
      2,
      (value) => halfOf(narrowHalf(value)),
      (view, at) => halfOf(view.getUint16(at, true)),
    ),
    FP32: floats(4, Math.fround, (view, at) => view.getFloat32(at, true)),
    FP64: floats(8, Number, (view, at) => view.getFloat64(at, true)),
    ...Object.fromEntries([1, 2, 4, 8].map((bytes) => [`INT${bytes * 8}`, integers(bytes, true)])),
    ...Object.fromEntries([1, 2, 4, 8].map((bytes) => [`UINT${bytes * 8}`, integers(bytes, false)])),
  }),
);
