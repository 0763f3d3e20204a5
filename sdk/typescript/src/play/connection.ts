/** The `Play` stream on a WebSocket: it signs in, renews its token, and comes back when it breaks. */

import { fromBinary, type MessageInitShape } from "@bufbuild/protobuf";
import { WebSocket } from "#websocket";
import { isLasting, type Session } from "../calls/session.js";
import {
  PlayRequestSchema,
  type PlayResponse,
  PlayResponseSchema,
} from "../gen/riverlog/v1/table_pb.js";
import { encode, Refusal } from "../refusal.js";
import { waitMs } from "../retry.js";
import type { ServerClock } from "./clock.js";

export type Request = NonNullable<MessageInitShape<typeof PlayRequestSchema>["kind"]>;

export interface Listener {
  /** The stream is new, and knows nothing of earlier watches and commands. */
  opened(): void;
  received(frame: PlayResponse): void;
  dropped(): void;
  /** The server will not have this player for now. The connection keeps trying all the same. */
  refused(refusal: Refusal): void;
}

const TICK_MS = 500;
const QUIET_MS = 4_000;
const ANSWER_MS = 5_000;

export class Connection {
  private online = false;
  private socket?: InstanceType<typeof WebSocket>;
  private failures = 0;
  private heardMs = 0;
  private askedMs?: number;
  private token?: { grantedMs: number; expiresMs: number };
  private renewalFailures = 0;
  private renewNotBeforeMs = 0;
  private retry?: ReturnType<typeof setTimeout>;
  private readonly ticker = setInterval(() => this.tick(), TICK_MS);
  private readonly life = new AbortController();

  constructor(
    private readonly url: string,
    private readonly session: Session,
    private readonly clock: ServerClock,
    private readonly listener: Listener,
  ) {
    const { signal } = this.life;
    globalThis.addEventListener?.("offline", () => this.drop(), { signal });
    globalThis.addEventListener?.("online", () => this.socket || this.connect(), { signal });
    this.connect();
  }

  /** Does nothing while offline: `opened` is the time to send it again. */
  send(kind: Request): void {
    if (this.online) this.write(kind);
  }

  close(): void {
    this.life.abort();
    clearInterval(this.ticker);
    this.drop();
  }

  private connect(): void {
    clearTimeout(this.retry);
    const socket = new WebSocket(`${this.url.replace(/^http/, "ws")}/play`);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.presentToken();
    socket.onclose = () => this.drop();
    // A close follows each error, and in Node one that nobody hears ends the process.
    socket.onerror = () => {};
    socket.onmessage = ({ data }) =>
      this.read(fromBinary(PlayResponseSchema, new Uint8Array(data)));
    this.socket = socket;
    // Connecting gets as long as a silence does, as it takes several round trips.
    this.askedMs = performance.now() + QUIET_MS;
    this.clock.measureAfresh();
  }

  private drop(): void {
    if (this.socket) {
      this.socket.onopen = this.socket.onclose = this.socket.onmessage = null;
      // `ws` would wait 30 s for a silent gateway to agree, and keep the process alive.
      const { terminate } = this.socket as { terminate?: () => void };
      (terminate ?? this.socket.close).call(this.socket);
    }
    this.socket = this.token = undefined;
    this.online = false;
    clearTimeout(this.retry);
    if (this.life.signal.aborted) return;
    this.retry = setTimeout(() => this.connect(), waitMs(this.failures++));
    this.listener.dropped();
  }

  private async presentToken(): Promise<void> {
    const { socket } = this;
    const value = await this.session.streamToken().catch((failure: Refusal) => failure);
    if (socket !== this.socket) return;
    if (isLasting(value)) this.listener.refused(value);
    if (typeof value !== "string") return this.drop();
    this.write({ case: "token", value });
    this.write({ case: "heartbeat", value: {} });
  }

  /** From half of the token's life on. Play goes on meanwhile, however long the lobby takes. */
  private renewIfDue(): void {
    const [{ token }, nowMs] = [this, performance.now()];
    if (!token || nowMs < this.renewNotBeforeMs) return;
    if (nowMs - token.grantedMs > token.expiresMs - this.clock.nowMs()) void this.renew();
  }

  private async renew(): Promise<void> {
    this.renewNotBeforeMs = Number.POSITIVE_INFINITY;
    this.session.discardAccessToken();
    const value = await this.session.accessToken().catch(() => undefined);
    this.renewalFailures = value ? 0 : this.renewalFailures + 1;
    this.renewNotBeforeMs = performance.now() + TICK_MS + waitMs(this.renewalFailures);
    if (value) this.send({ case: "token", value });
  }

  private write(kind: Request): void {
    this.socket?.send(encode(PlayRequestSchema, { kind }));
  }

  private read(frame: PlayResponse): void {
    this.heardMs = performance.now();
    this.askedMs = undefined;
    for (const timed of [frame.heartbeat, ...frame.updates]) this.clock.note(timed?.timeMs ?? 0n);
    if (frame.errors.some((error) => error.code === "UNAUTHENTICATED"))
      this.session.discardAccessToken();
    const refusal = frame.errors.map((error) => new Refusal(error)).find(isLasting);
    if (refusal && !this.online) this.listener.refused(refusal);
    if (frame.authenticated) {
      this.token = { grantedMs: this.heardMs, expiresMs: Number(frame.authenticated.expiresMs) };
      this.renewNotBeforeMs = Math.max(this.renewNotBeforeMs, this.heardMs + TICK_MS);
      if (!this.online) {
        this.failures = 0;
        this.online = true;
        this.listener.opened();
      }
    }
    this.listener.received(frame);
    // Frames come even while a hidden tab's timers sleep.
    this.renewIfDue();
  }

  /** Silence is judged from a question, as a hidden tab's timers can sleep for a minute. */
  private tick(): void {
    if (!this.socket) return;
    const nowMs = performance.now();
    if (this.askedMs !== undefined && nowMs - this.askedMs > ANSWER_MS) {
      this.drop();
    } else if (this.askedMs === undefined && nowMs - this.heardMs > QUIET_MS) {
      this.askedMs = nowMs;
      this.send({ case: "heartbeat", value: {} });
    }
    this.renewIfDue();
  }
}
