import { narrowHalf } from '../../core/half.js';

/** One position's values. Columns i and i + half share an angle. */
interface Turn {
  readonly float32: { readonly cos: Float32Array; readonly sin: Float32Array };
  readonly float16: { readonly cos: Uint16Array; readonly sin: Uint16Array };
}

/** The rotary tables. A position is computed the first time that it is needed. */
export class Rope {
  private readonly turns: Turn[] = [];

  constructor(private readonly settings: { readonly rotarySize: number; readonly ropeTheta: number }) {}

  at(position: number): Turn {
    this.turns[position] ??= this.compute(position);
    return this.turns[position];
  }

  private compute(position: number): Turn {
    const { rotarySize, ropeTheta } = this.settings;
    const half = Array.from({ length: rotarySize / 2 }, (_, i) => position / ropeTheta ** ((2 * i) / rotarySize));
    const angles = [...half, ...half];
    const [cos, sin] = [angles.map(Math.cos), angles.map(Math.sin)];
    return {
      float32: { cos: Float32Array.from(cos), sin: Float32Array.from(sin) },
      float16: { cos: Uint16Array.from(cos, narrowHalf), sin: Uint16Array.from(sin, narrowHalf) },
    };
  }
}
