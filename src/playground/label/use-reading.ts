import { useEffect, useRef, useState } from 'preact/hooks';
import { PLAYGROUND_LIMITS, type ReadingSettings } from '../../core/playground.js';
import { send } from '../server.js';
import { useTask } from '../use-task.js';
import type { SittingClient } from './sitting-client.js';

export const MOST_MEBIBYTES = PLAYGROUND_LIMITS.bytes / 2 ** 20;

export type Reading = ReturnType<typeof useReading>;

/** Hands the server a file that was chosen, or dropped anywhere on the page. */
export function useReading(sitting: SittingClient) {
  const [last, setLast] = useState<{ file: File; settings: ReadingSettings } | undefined>(undefined);
  const task = useTask([]);

  async function read(file: File, settings: ReadingSettings, signal: AbortSignal): Promise<void> {
    const { name, size } = file;
    if (sitting.isOnDisk) {
      throw new Error('this page labels the file that the command was given. For another, run “kev-serve label” on it');
    }
    setLast(size > PLAYGROUND_LIMITS.bytes ? undefined : { file, settings });
    if (size > PLAYGROUND_LIMITS.bytes) {
      throw new Error(`${name} is over this page’s limit of ${MOST_MEBIBYTES} MiB. Open it with “kev-serve label”`);
    }
    // Sent as it is, a folder or a file that has changed would look like a server that is down.
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`${name} cannot be read. If it is a folder, or has changed, choose the file again`);
    });
    await sitting.open({ name, bytes, settings }, signal);
  }

  function readFile(file: File, settings: ReadingSettings = {}): void {
    task.cancel();
    task.start((signal) => read(file, settings, signal));
  }

  const readSample = () =>
    task.start(async (signal) => {
      const sample = await (await send('playground/tickets.csv', undefined, signal)).blob();
      await read(new File([sample], 'tickets.csv'), {}, signal);
    });

  const isOver = useDrop((file) => {
    location.hash = '#label';
    readFile(file);
  });
  return { task, last, isOver, readFile, readSample };
}

/** Without this, the browser would open a dropped file in place of the page. */
function useDrop(onFile: (file: File) => void): boolean {
  const [isOver, setIsOver] = useState(false);
  const latest = useRef(onFile);
  latest.current = onFile;
  useEffect(() => {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      setIsOver(event.type === 'dragover');
      const file = event.type === 'drop' && event.dataTransfer.files[0];
      if (file) latest.current(file);
    };
    const types = ['dragover', 'dragleave', 'drop'] as const;
    for (const type of types) addEventListener(type, onDrag);
    return () => {
      for (const type of types) removeEventListener(type, onDrag);
    };
  }, []);
  return isOver;
}
