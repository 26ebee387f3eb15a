import { KevError } from '../../core/errors.js';
import type { LoadOptions } from '../../core/options.js';
import { type Changed, PLAYGROUND_LIMITS } from '../../core/playground.js';
import type { Exchange } from '../exchange.js';
import { httpError } from '../failure.js';
import type { Sitting } from './sitting.js';

/** The flags that make another command run the same model. */
export function modelFlagsOf({ model, modelDir, package: path, dateFacts }: LoadOptions): string[] {
  const flags = Object.entries({ '--model': model, '--model-dir': modelDir, '--package': path });
  return [
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, value])),
    ...(dateFacts ? ['--date-facts'] : []),
  ];
}

/** The sittings of a server's pages. Each browser can make its own again, so dropping one loses nothing. */
export class Sittings {
  /** The one that was used longest ago comes first. */
  private readonly held = new Map<string, { sitting: Sitting; idle?: NodeJS.Timeout }>();
  private isReading = false;

  constructor(private readonly model: LoadOptions) {}

  get(id: string): Sitting {
    const { sitting } = this.held.get(id) ?? {};
    if (!sitting) throw httpError(404, 'invalid_request', 'the server does not hold this file; reload the page');
    this.hold(id, sitting);
    return sitting;
  }

  /** One file is read at a time, which leaves room and cores for ordinary requests. */
  async open(id: string, exchange: Exchange): Promise<Changed> {
    if (this.isReading)
      throw new KevError('busy', 'the server is reading another file; try again when that has finished');
    this.isReading = true;
    try {
      const [{ readUpload }, { Sitting }] = await Promise.all([import('./uploads.js'), import('./sitting.js')]);
      const { file, columns, readSaved } = await readUpload(exchange);
      if (this.held.has(id)) return await this.get(id).replaceFile(file);
      const flags = { model: modelFlagsOf(this.model), serve: ['--port', String(exchange.raw.socket.localPort)] };
      const saved = await readSaved();
      const sitting = await Sitting.open({ file, saved, setup: { columns: saved ? undefined : columns }, flags });
      await sitting.start(exchange.model.decider);
      this.hold(id, sitting);
      return { view: sitting.view() };
    } finally {
      this.isReading = false;
    }
  }

  async drop(id: string): Promise<void> {
    const { sitting, idle } = this.held.get(id) ?? {};
    clearTimeout(idle);
    this.held.delete(id);
    await sitting?.close();
  }

  async close(): Promise<void> {
    await Promise.all([...this.held.keys()].map((id) => this.drop(id)));
  }

  private hold(id: string, sitting: Sitting): void {
    clearTimeout(this.held.get(id)?.idle);
    this.held.delete(id);
    this.held.set(id, { sitting, idle: setTimeout(() => this.drop(id), PLAYGROUND_LIMITS.idleMs).unref() });
    if (this.held.size > PLAYGROUND_LIMITS.sittings) void this.drop(this.held.keys().next().value as string);
  }
}
