/** Connect calls to one gateway. Each is tried until it is answered, or the patience ends. */

import { ConnectError, type Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorSchema, Reason } from "../gen/riverlog/v1/errors_pb.js";
import { clientClosed, encode, Refusal, unavailable } from "../refusal.js";
import { after, isWorthRetrying, pause, waitMs } from "../retry.js";

/** Longer than the gateway's own longest wait, so that its explanation arrives first. */
const TRY_MS = 30_000;

/** A refusal after a try whose answer was lost: that try itself may be the cause. */
export class DoubtfulRefusal extends Refusal {}

/** Makes one try, with the access token that it should carry, if any. */
export type Signer = <Answer>(call: (token?: string) => Promise<Answer>) => Promise<Answer>;

/** Gives the signer for all the tries of one call. */
export type Signing = () => Signer;

export const unsigned: Signing = () => (call) => call();

export class Calls {
  private readonly connect: Transport;
  private readonly running = new Set<AbortController>();
  private closed = false;

  constructor(
    readonly url: string,
    private readonly patienceMs: number,
  ) {
    this.connect = createConnectTransport({ baseUrl: url, useBinaryFormat: true });
  }

  /** With a patience of 0, each call gets one whole try. */
  transport(signing: Signing, patienceMs = this.patienceMs): Transport {
    return {
      unary: async (method, signal, timeoutMs = TRY_MS, headers, input, values) => {
        encode(method.input, input);
        const life = this.begin(signal);
        try {
          return await this.retry(signing(), patienceMs, life, (token) =>
            this.connect.unary(method, life.signal, timeoutMs, bear(headers, token), input, values),
          );
        } finally {
          life.abort();
        }
      },
      stream: async (method, signal, timeoutMs, headers, input, values) => {
        const sign = signing();
        const { value: request } = await input[Symbol.asyncIterator]().next();
        encode(method.input, request);
        const life = this.begin(signal);
        const open = async (token?: string) => {
          const [signed, requests] = [bear(headers, token), only(request)];
          const answer = await this.connect.stream(
            method,
            life.signal,
            timeoutMs,
            signed,
            requests,
            values,
          );
          // A stream's refusal comes in place of its first message.
          const messages = answer.message[Symbol.asyncIterator]();
          return { ...answer, message: this.readOn(await messages.next(), messages, life) };
        };
        return this.retry(sign, patienceMs, life, open).catch((failure) => {
          life.abort();
          throw failure;
        });
      },
    };
  }

  /** For work that must end with `signal`, and with the client. Abort it when it is done. */
  begin(signal?: AbortSignal): AbortController {
    const life = new AbortController();
    this.running.add(life);
    life.signal.addEventListener("abort", () => this.running.delete(life));
    signal?.addEventListener("abort", () => life.abort(signal.reason), { signal: life.signal });
    if (signal?.aborted) life.abort(signal.reason);
    if (this.closed) life.abort(clientClosed());
    return life;
  }

  close(): void {
    this.closed = true;
    for (const life of [...this.running]) life.abort(clientClosed());
  }

  private async retry<Answer>(
    sign: Signer,
    patienceMs: number,
    life: AbortController,
    call: (token?: string) => Promise<Answer>,
  ): Promise<Answer> {
    const { signal } = life;
    const explained = (token?: string) =>
      call(token).catch((failure) => Promise.reject(this.refusalOf(failure)));
    // A try may be waiting for a refresh, which others share and no one caller can abort.
    const aborted = new Promise<undefined>((end) =>
      signal.addEventListener("abort", () => end(undefined)),
    );
    let deadlineMs = performance.now() + patienceMs;
    for (let failures = 0, doubtful = false; ; failures++) {
      signal.throwIfAborted();
      const leftMs = patienceMs ? deadlineMs - performance.now() : Number.POSITIVE_INFINITY;
      const callOff = after(leftMs, () => life.abort(this.unreachable()));
      try {
        const answer = await Promise.race([sign(explained), aborted]).finally(callOff);
        signal.throwIfAborted();
        return answer as Answer;
      } catch (failure) {
        signal.throwIfAborted();
        const { error, cause } = this.refusalOf(failure);
        // A move waits for the hand in play to end, however long its players take.
        if (error.reason === Reason.PAYOUT_PENDING) deadlineMs = performance.now() + patienceMs;
        const delayMs = waitMs(failures, error);
        if (!isWorthRetrying(error) || performance.now() + delayMs >= deadlineMs) {
          throw new (doubtful && !error.retryable ? DoubtfulRefusal : Refusal)(error, { cause });
        }
        doubtful ||= error.reason === Reason.UNAVAILABLE;
        await pause(delayMs, signal);
      }
    }
  }

  private async *readOn<Item>(
    first: IteratorResult<Item>,
    rest: AsyncIterator<Item>,
    life: AbortController,
  ): AsyncGenerator<Item> {
    try {
      for (let next = first; !next.done; next = await rest.next()) yield next.value;
    } catch (failure) {
      life.signal.throwIfAborted();
      throw this.refusalOf(failure);
    } finally {
      life.abort();
    }
  }

  /** The gateway explains all its refusals, so a failure with no details is the network's. */
  private refusalOf(failure: unknown): Refusal {
    if (failure instanceof Refusal) return failure;
    const [error] = ConnectError.from(failure).findDetails(ErrorSchema);
    return error ? new Refusal(error) : this.unreachable(failure);
  }

  private unreachable(cause?: unknown): Refusal {
    return unavailable(`The gateway at ${this.url} cannot be reached.`, cause);
  }
}

function bear(given: HeadersInit | undefined, token?: string): Headers {
  const headers = new Headers(given);
  if (token) headers.set("authorization", `Bearer ${token}`);
  return headers;
}

async function* only<Item>(item: Item): AsyncGenerator<Item> {
  yield item;
}
