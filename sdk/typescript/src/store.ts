/** A value that is replaced whole at each change, and those who want to hear of that. */

export class Store<State extends object> {
  private readonly listeners = new Set<{ hear: (state: State) => void }>();

  constructor(public state: State) {}

  /** Calls `hear` now and after each change, until the function that it returns is called. */
  subscribe(hear: (state: State) => void): () => void {
    const listener = { hear };
    this.listeners.add(listener);
    this.tell(hear);
    return () => void this.listeners.delete(listener);
  }

  set(change: Partial<State>): void {
    const keys = Object.keys(change) as (keyof State)[];
    if (keys.every((key) => change[key] === this.state[key])) return;
    this.state = { ...this.state, ...change };
    for (const listener of [...this.listeners]) {
      if (this.listeners.has(listener)) this.tell(listener.hear);
    }
  }

  /** A listener's fault is reported as uncaught, and does not stop the rest of a frame. */
  private tell(hear: (state: State) => void): void {
    try {
      hear(this.state);
    } catch (fault) {
      queueMicrotask(() => {
        throw fault;
      });
    }
  }
}
