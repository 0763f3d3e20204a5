/** JSON in the caller's storage. Where that is absent, blocked or full, values stay in memory. */

/** The part of the Web Storage interface that the client uses. `localStorage` is one. */
export interface ClientStorage {
  readonly length: number;
  key(index: number): string | null;
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

export class Shelf {
  private readonly unsaved = new Map<string, string>();

  constructor(private readonly storage?: ClientStorage) {}

  read<Value>(key: string): Value | undefined {
    try {
      return JSON.parse(this.unsaved.get(key) ?? this.storage?.getItem(key) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  }

  write(key: string, value: unknown): void {
    const text = JSON.stringify(value);
    this.unsaved.set(key, text);
    try {
      this.storage?.setItem(key, text);
      if (this.storage) this.unsaved.delete(key);
    } catch {
      // A full storage must not stop a hand.
    }
  }

  remove(key: string): void {
    this.unsaved.delete(key);
    this.storage?.removeItem(key);
  }

  keys(prefix: string): string[] {
    const { storage } = this;
    const saved = Array.from({ length: storage?.length ?? 0 }, (_, at) => storage?.key(at) ?? "");
    return [...new Set([...this.unsaved.keys(), ...saved])].filter((key) => key.startsWith(prefix));
  }
}
