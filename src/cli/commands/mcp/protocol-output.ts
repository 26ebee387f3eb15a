import { chooseEngine } from '../../../backends/index.js';
import type { LoadOptions } from '../../../core/options.js';
import { openStdout, type Write } from '../../output.js';
import { showProgress } from '../../progress.js';

/**
 * Standard output, a whole line at a time. Turning Core ML's prints aside needs the addon, whose first build is too
 * slow for a handshake. So lines go out plainly until it is built, and the guard goes up between two of them.
 */
export class ProtocolOutput {
  /** Resolves once nobody reads any more, and rejects if a line cannot be written. */
  readonly ended: Promise<void>;
  private end!: () => void;
  private fail!: (error: unknown) => void;
  /** The way out, once all earlier lines have gone. */
  private turn: Promise<Write> = openStdout({ engine: 'portable' });
  private isGuarded = false;

  constructor(private readonly options: LoadOptions) {
    this.ended = new Promise((resolve, reject) => {
      [this.end, this.fail] = [resolve, reject];
    });
  }

  write(line: string): Promise<unknown> {
    this.turn = this.turn.then(async (write) => {
      await write(line).then((isRead) => isRead || this.end(), this.fail);
      return write;
    });
    return this.turn;
  }

  /** Call it before loading a model. */
  async guard(signal: AbortSignal): Promise<void> {
    if (this.isGuarded || chooseEngine(this.options.engine) !== 'coreml') return;
    const { addonPath } = await import('../../../backends/coreml-loading.js');
    // With no addon Core ML cannot print, and the model's load meets the same failure.
    if (!(await addonPath({ signal, onPhase: (phase) => showProgress({ phase }) }).catch(() => undefined))) return;
    this.isGuarded = true;
    this.turn = this.turn.then(() => openStdout(this.options));
    await this.turn;
  }
}
