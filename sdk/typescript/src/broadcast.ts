/** Bounded queues between the stream, which never waits, and readers who may be slow. */

import type { Refusal } from "./refusal.js";

interface Reader<Item> {
  unread: Item[];
  wake(): void;
}

export class Broadcast<Item> {
  private readonly readers = new Set<Reader<Item>>();
  private ended?: { refusal?: Refusal };

  /** When a reader is over `limit` items behind, `shorten` says what they get instead. */
  constructor(
    private readonly limit: number,
    private readonly shorten: (unread: Item[]) => Item[],
  ) {}

  put(item: Item): void {
    for (const reader of this.readers) {
      reader.unread.push(item);
      if (reader.unread.length > this.limit) reader.unread = this.shorten(reader.unread);
      reader.wake();
    }
  }

  /** Readers get what is left, and then the refusal if there is one. */
  end(refusal?: Refusal): void {
    this.ended ??= { refusal };
    for (const reader of this.readers) reader.wake();
  }

  /** What `first` gives when the reading begins, and then all that is put. */
  async *read(first: () => Item[]): AsyncGenerator<Item, void> {
    const reader: Reader<Item> = { unread: first(), wake() {} };
    this.readers.add(reader);
    try {
      while (reader.unread.length || !this.ended) {
        if (reader.unread.length) yield reader.unread.shift() as Item;
        else await new Promise<void>((wake) => Object.assign(reader, { wake }));
      }
      if (this.ended.refusal) throw this.ended.refusal;
    } finally {
      this.readers.delete(reader);
    }
  }
}
