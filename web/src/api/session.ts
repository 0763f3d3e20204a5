/**
 * Who is signed in. Both tokens are stored for all tabs: while the lobby is down, the last access
 * token is the only way back to a hand after a reload.
 */

import { createClient } from "@connectrpc/connect";
import { signal } from "@preact/signals";
import { AccountService, Role, type Session } from "../gen/riverlog/v1/account_pb";
import { Reason } from "../gen/riverlog/v1/errors_pb";
import { browserShelf } from "../storage";
import { asRefusal, refusalFor } from "./refusal";
import { pause } from "./retry";
import { transport } from "./transport";

export interface Player {
  id: string;
  name: string;
  guest: boolean;
  auditor: boolean;
  refreshToken: string;
}

const KEY = "riverlog.session";
const ACCESS_KEY = "riverlog.access";
const RENEWAL_WAIT_MS = 1_000;
const accounts = createClient(AccountService, transport());

export const player = signal(browserShelf.read<Player>(KEY));
/** Whether the server, and not the user, ended the last session. */
export const sessionLapsed = signal(false);

let token: Promise<string> | undefined;
let refreshing: Promise<string> | undefined;

addEventListener("storage", (event) => {
  if (event.key !== KEY && event.key !== null) return;
  token = undefined;
  player.value = browserShelf.read<Player>(KEY);
});

function adopt({ session }: { session?: Session }): void {
  const profile = session?.account?.profile;
  if (!session || !profile) throw refusalFor(Reason.INTERNAL);
  token = Promise.resolve(session.accessToken);
  browserShelf.write(ACCESS_KEY, session.accessToken);
  sessionLapsed.value = false;
  player.value = {
    id: profile.playerId,
    name: profile.name,
    guest: profile.guest,
    auditor: session.account?.role === Role.AUDITOR,
    refreshToken: session.refreshToken,
  };
  browserShelf.write(KEY, player.value);
}

function forget(): void {
  token = undefined;
  browserShelf.remove(ACCESS_KEY);
  browserShelf.remove(KEY);
  player.value = undefined;
}

async function refresh(refreshToken: string): Promise<string> {
  const stillCurrent = () => player.peek()?.refreshToken === refreshToken;
  try {
    const answer = await accounts.refresh({ refreshToken });
    if (stillCurrent()) adopt(answer);
    return answer.session?.accessToken ?? "";
  } catch (failure) {
    const refusal = asRefusal(failure);
    if (stillCurrent()) {
      token = undefined;
      // The token is a guest's only key, so nothing but the server's own verdict discards it.
      if (refusal.error.code === "UNAUTHENTICATED") {
        sessionLapsed.value = true;
        forget();
      }
    }
    throw refusal;
  }
}

export function accessToken(): Promise<string> {
  const current = player.peek();
  if (!current) return Promise.reject(refusalFor(Reason.TOKEN_MISSING));
  if (!token) {
    token = refresh(current.refreshToken);
    refreshing = token;
  }
  return token;
}

/** For the stream, which takes an expired token for as long as the lobby cannot renew it. */
export async function latestAccessToken(): Promise<string> {
  const fresh = accessToken();
  const soon = await Promise.race([fresh, pause(RENEWAL_WAIT_MS)]).catch(() => undefined);
  return soon ?? browserShelf.read<string>(ACCESS_KEY) ?? fresh;
}

/** A refresh that is under way goes on. */
export function discardAccessToken(): void {
  if (token !== refreshing) token = undefined;
}

/** The device's clock may be wrong, so a token is used until the server refuses it. */
export async function withToken<Answer>(
  call: (bearer: string) => Promise<Answer>,
): Promise<Answer> {
  const first = await accessToken();
  try {
    return await call(`Bearer ${first}`);
  } catch (failure) {
    if (asRefusal(failure).error.code !== "UNAUTHENTICATED") throw failure;
    discardAccessToken();
    return call(`Bearer ${await accessToken()}`);
  }
}

export async function playAsGuest(name: string): Promise<void> {
  adopt(await accounts.createGuest({ name }));
}

export async function signIn(name: string, password: string): Promise<void> {
  adopt(await accounts.signIn({ name, password }));
}

/** A guest who registers keeps the wallet and the seats. */
export async function register(name: string, password: string): Promise<void> {
  const send = (authorization?: string) =>
    accounts.register({ name, password }, authorization ? { headers: { authorization } } : {});
  adopt(await (player.peek() ? withToken(send) : send()));
}

/** The device forgets the session even if the server cannot be told. */
export async function signOut(): Promise<void> {
  try {
    await withToken((authorization) => accounts.signOut({}, { headers: { authorization } }));
  } finally {
    sessionLapsed.value = false;
    forget();
  }
}
