import { createHash, randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { systemCodeOf } from '../core/errors.js';

function hostTag(): string {
  return createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
}

/** A unique name that tells other processes who made a lock or a work folder. */
export function newProcessTag(): string {
  return `${hostTag()}-${process.pid}-${randomBytes(4).toString('hex')}`;
}

/** True only when that is certain. A process on another host, sharing the folder, cannot be seen from here. */
export function hasExited(tag: string): boolean {
  const [host, pid] = tag.split('-');
  if (host !== hostTag()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'ESRCH';
  }
}
