import { useEffect, useState } from 'preact/hooks';

// Work is saved in this browser alone. Small values go to localStorage, which has them before any reload can come.

/** A new shape of any saved value needs a new version. */
const PLACE = 'kev-playground-1';
const STORE = 'large';

const unsaved = new Set<string>();
let onOutcome = (): void => undefined;

function noteOutcome(name: string, isSaved: boolean): void {
  if (isSaved) unsaved.delete(name);
  else unsaved.add(name);
  onOutcome();
}

/** Whether all that was last saved will survive a reload. For one caller. */
export function useIsSaving(): boolean {
  const [isSaving, setIsSaving] = useState(unsaved.size === 0);
  onOutcome = () => setIsSaving(unsaved.size === 0);
  return isSaving;
}

export function useSaved<Value>(name: string, first: Value): [Value, (value: Value) => void] {
  const key = `${PLACE}/${name}`;
  const read = (): Value => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? 'null') ?? first;
    } catch {
      return first;
    }
  };
  const [value, setValue] = useState(read);

  // Otherwise two tabs would write over each other's work.
  useEffect(() => {
    const follow = (event: StorageEvent) => event.key === key && setValue(read());
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, []);

  function save(next: Value): void {
    setValue(next);
    try {
      localStorage.setItem(key, JSON.stringify(next));
      noteOutcome(name, true);
    } catch {
      noteOutcome(name, false);
    }
  }
  return [value, save];
}

let database: Promise<IDBDatabase> | undefined;

async function inStore<Result>(mode: IDBTransactionMode, use: (store: IDBObjectStore) => IDBRequest<Result>) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open(PLACE);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction(STORE, mode);
  const request = use(transaction.objectStore(STORE));
  return new Promise<Result>((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** For megabytes. The value is undefined until it has been read. A passing one is shown, and not saved. */
export function useSavedLarge<Value>(name: string): [Value | undefined, (value: Value, isPassing?: boolean) => void] {
  const [value, setValue] = useState<Value | undefined>(undefined);
  useEffect(() => {
    inStore<Value>('readonly', (store) => store.get(name)).then(
      (saved) => setValue((newer) => newer ?? saved),
      () => undefined,
    );
  }, []);

  function save(next: Value, isPassing = false): void {
    setValue(next);
    if (isPassing) return;
    inStore('readwrite', (store) => store.put(next, name)).then(
      () => noteOutcome(name, true),
      () => noteOutcome(name, false),
    );
  }
  return [value, save];
}

export async function forgetAll(): Promise<void> {
  const forgetSmall = async (): Promise<void> => {
    for (const key of Object.keys(localStorage)) if (key.startsWith(PLACE)) localStorage.removeItem(key);
  };
  await Promise.allSettled([forgetSmall(), inStore('readwrite', (store) => store.clear())]);
  location.hash = '';
  location.reload();
}
