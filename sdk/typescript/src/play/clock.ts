/** The server's time. Deadlines count against it, as the device's clock may be anything. */

export class ServerClock {
  private offsetMs = Date.now() - performance.now();
  private measured = false;

  nowMs(): number {
    return performance.now() + this.offsetMs;
  }

  /** Each reading is late by its journey, so the one that puts the server furthest ahead is best. */
  note(timeMs: bigint): void {
    if (!timeMs) return;
    const reading = Number(timeMs) - performance.now();
    this.offsetMs = this.measured ? Math.max(this.offsetMs, reading) : reading;
    this.measured = true;
  }

  /** Another gateway has another clock. */
  measureAfresh(): void {
    this.measured = false;
  }
}
