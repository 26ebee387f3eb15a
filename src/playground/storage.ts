import { useEffect, useState } from 'preact/hooks';

// Work is saved in this browser alone. Small values go to localStorage, which has them before any reload can come.

/** A new shape of any saved value needs a new version. */
let place = 'kev-playground-1';
const STORE = 'large';

/** Gives a sitting on disk a place of its own. Call it before anything is read or saved. */
export function keepApart(sitting: string): void {
  place = `kev-label-1-${sitting}`;
}

const unsaved = new Set<string>();
let onOutcome = (): void => undefined;

function noteOutcome(name: string, isSaved: boolean): boolean {
  if (isSaved) unsaved.delete(name);
  else unsaved.add(name);
  onOutcome();
  return isSaved;
}

/** Whether all that was last saved will survive a reload. For one caller. */
export function useIsSaving(): boolean {
  const [isSaving, setIsSaving] = useState(unsaved.size === 0);
  onOutcome = () => setIsSaving(unsaved.size === 0);
  return isSaving;
}

/** Any use of localStorage throws where the browser forbids it. */
function inLocalStorage<Result>(use: () => Result, otherwise: Result): Result {
  try {
    return use();
  } catch {
    return otherwise;
  }
}

export const readSmall = <Value>(name: string, first: Value): Value =>
  inLocalStorage(() => JSON.parse(localStorage.getItem(`${place}/${name}`) ?? 'null') ?? first, first);

/** Gives whether it was saved. */
export function saveSmall(name: string, value: unknown): boolean {
  const write = () =>
    value === undefined
      ? localStorage.removeItem(`${place}/${name}`)
      : localStorage.setItem(`${place}/${name}`, JSON.stringify(value));
  return noteOutcome(
    name,
    inLocalStorage(() => write() ?? true, false),
  );
}

export const removeSmall = (name: string): boolean => saveSmall(name, undefined);

export const smallNames = (): string[] =>
  inLocalStorage(() => Object.keys(localStorage), []).flatMap((key) =>
    key.startsWith(`${place}/`) ? key.slice(place.length + 1) : [],
  );

export function useSaved<Value>(name: string, first: Value): [Value, (value: Value) => void] {
  const read = (): Value => readSmall(name, first);
  const [value, setValue] = useState(read);

  // Otherwise two tabs would write over each other's work.
  useEffect(() => {
    const follow = (event: StorageEvent) => event.key === `${place}/${name}` && setValue(read());
    addEventListener('storage', follow);
    return () => removeEventListener('storage', follow);
  }, []);

  function save(next: Value): void {
    setValue(next);
    saveSmall(name, next);
  }
  return [value, save];
}

let database: Promise<IDBDatabase> | undefined;

async function inStore<Result>(mode: IDBTransactionMode, use: (store: IDBObjectStore) => IDBRequest<Result>) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open(place);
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

/** What the browser would not save lasts here, until the page is left. */
const inMemory = new Map<string, unknown>();

export async function readLarge<Value>(name: string): Promise<Value | undefined> {
  if (inMemory.has(name)) return inMemory.get(name) as Value;
  return inStore<Value>('readonly', (store) => store.get(name)).catch(() => undefined);
}

/** Gives whether it was saved. */
export async function saveLarge(name: string, value: unknown): Promise<boolean> {
  const isSaved = await inStore('readwrite', (store) => store.put(value, name)).then(
    () => true,
    () => false,
  );
  if (isSaved) inMemory.delete(name);
  else inMemory.set(name, value);
  return noteOutcome(name, isSaved);
}

/** For megabytes. The value is undefined until it has been read. */
export function useSavedLarge<Value>(name: string): [Value | undefined, (value: Value) => void] {
  const [value, setValue] = useState<Value | undefined>(undefined);
  useEffect(() => void readLarge<Value>(name).then((saved) => setValue((newer) => newer ?? saved)), []);

  function save(next: Value): void {
    setValue(next);
    void saveLarge(name, next);
  }
  return [value, save];
}

export async function forgetAll(): Promise<void> {
  smallNames().forEach(removeSmall);
  await inStore('readwrite', (store) => store.clear()).catch(() => undefined);
  location.hash = '';
  location.reload();
}
