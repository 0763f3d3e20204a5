/** The gateway's cookie for one guest's key. Unlike what a script stores, Safari lets it stay. */

import { Reason, Refusal } from "@riverlog/client";

const TIMEOUT_MS = 10_000;
const KEY_OR_NOTHING = /^[\w-]*$/;

/** Empty if the gateway says that there is none. */
export const readCookie = () => ask("GET");

/** An empty key clears the cookie. */
export async function writeCookie(key: string): Promise<void> {
  await (key ? ask("PUT", key) : ask("DELETE"));
}

async function ask(method: string, body?: string): Promise<string> {
  const unreachable = (cause?: unknown) => new Refusal({ reason: Reason.UNAVAILABLE }, { cause });
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const text = await fetch("/guest-key", { method, body, signal, keepalive: method !== "GET" })
    .then((response) => (response.ok ? response.text() : Promise.reject(response.status)))
    .catch((cause) => Promise.reject(unreachable(cause)));
  // A proxy's page must not be taken for a key, be refused as one, and get the real one cleared.
  if (!KEY_OR_NOTHING.test(text)) throw unreachable();
  return text;
}
