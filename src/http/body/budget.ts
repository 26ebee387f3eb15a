import { KevError } from '../../core/errors.js';
import { mebibytes } from '../../core/wording.js';
import { HTTP_LIMITS } from '../limits.js';

/** The bytes of request bodies that the server holds. The queue bounds only their number. */
export class BodyBudget {
  private total = 0;

  get heldBytes(): number {
    return this.total;
  }

  /** One request's part. */
  openShare(): BodyShare {
    let held = 0;
    let isClosed = false;
    const change = (bytes: number): void => {
      if (isClosed) return;
      held += bytes;
      this.total += bytes;
    };
    return {
      hold: (bytes) => {
        const room = held + bytes > HTTP_LIMITS.smallBodyBytes ? HTTP_LIMITS.heldLargeBytes : HTTP_LIMITS.heldBytes;
        if (this.total + bytes > room) throw full(room);
        change(bytes);
      },
      release: (bytes) => change(-bytes),
      close() {
        change(-held);
        isClosed = true;
      },
    };
  }
}

export interface BodyShare {
  /** Throws `busy` when there is no room. */
  hold(bytes: number): void;
  release(bytes: number): void;
  /** Releases all that is left. */
  close(): void;
}

function full(maximum: number): KevError {
  const message = `waiting requests already fill the limit of ${mebibytes(maximum)} of bodies; try again when some have finished`;
  return new KevError('busy', message, { details: { limit: 'heldBytes', maximum } });
}
