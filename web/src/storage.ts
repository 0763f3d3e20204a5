/** The browser's storage, which the user may have blocked. */

function reach(open: () => Storage): Storage | undefined {
  try {
    return open();
  } catch {
    return undefined;
  }
}

export const storage = reach(() => localStorage);
export const tabStorage = reach(() => sessionStorage);

export function readPreference<Value>(key: string): Value | undefined {
  try {
    return JSON.parse(storage?.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function keepPreference(key: string, value: unknown): void {
  try {
    storage?.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full, so the choice lasts until a reload.
  }
}
