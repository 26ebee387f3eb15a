import { aborted, onAbort } from '../core/abort.js';

interface Call<Piece, Result> {
  /** The pieces that have not run, with their places in the call. The longest is last. */
  readonly waiting: { readonly piece: Piece; readonly place: number }[];
  readonly results: Result[];
  unfinished: number;
  resolve(results: Result[]): void;
  reject(error: unknown): void;
}

/** Packs the pieces of all calls into passes. Each call in turn gets first pick. */
export class PassQueue<Piece extends { readonly length: number }, Result> {
  private readonly calls = new Set<Call<Piece, Result>>();
  private running = 0;

  /** Pieces share a pass while they fit `passTokens`. A longer one runs alone. */
  constructor(
    private readonly passTokens: number,
    private readonly passesAtOnce: number,
    private readonly runPass: (pieces: readonly Piece[]) => Promise<Result[]>,
  ) {}

  async run(pieces: readonly Piece[], signal?: AbortSignal): Promise<Result[]> {
    if (pieces.length === 0) return [];
    const waiting = pieces.map((piece, place) => ({ piece, place })).sort((a, b) => a.piece.length - b.piece.length);
    let stopListening = (): void => undefined;
    return new Promise<Result[]>((resolve, reject) => {
      const call: Call<Piece, Result> = { waiting, results: [], unfinished: pieces.length, resolve, reject };
      this.calls.add(call);
      stopListening = onAbort(signal, () => this.fail(call, aborted(signal as AbortSignal)));
      while (this.running < this.passesAtOnce) this.drain();
    }).finally(() => stopListening());
  }

  private fail(call: Call<Piece, Result>, error: unknown): void {
    this.calls.delete(call);
    call.reject(error);
  }

  private async drain(): Promise<void> {
    this.running++;
    // Calls that were made together share the first pass too.
    await new Promise(setImmediate);
    while (this.calls.size > 0) {
      const pass = this.nextPass();
      try {
        const results = await this.runPass(pass.map(({ piece }) => piece));
        for (const [at, { call, place }] of pass.entries()) call.results[place] = results[at] as Result;
        for (const { call } of pass) if (--call.unfinished === 0) call.resolve(call.results);
      } catch (error) {
        for (const { call } of pass) this.fail(call, error);
      }
    }
    this.running--;
  }

  /** The longest piece that fits goes in next, which leaves little room unused. */
  private nextPass() {
    const pass: { call: Call<Piece, Result>; piece: Piece; place: number }[] = [];
    let room = this.passTokens;
    for (const call of this.calls) {
      for (;;) {
        const at = call.waiting.findLastIndex(({ piece }) => piece.length <= room || pass.length === 0);
        const [next] = at < 0 ? [] : call.waiting.splice(at, 1);
        if (!next) break;
        pass.push({ call, ...next });
        room -= next.piece.length;
      }
    }
    for (const { call } of pass) if (this.calls.delete(call) && call.waiting.length > 0) this.calls.add(call);
    return pass;
  }
}
