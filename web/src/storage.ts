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

export function readPreference<Value>(key: string, from = storage): Value | undefined {
  try {
    return JSON.parse(from?.getItem(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** An undefined value removes the key. */
export function keepPreference(key: string, value: unknown, into = storage): void {
  try {
    if (value === undefined) into?.removeItem(key);
    else into?.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full, so the choice lasts until a reload.
  }
}
