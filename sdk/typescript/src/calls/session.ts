/**
 * Who is signed in, and their tokens. Both are stored, for all tabs: while the lobby is down, the
 * last access token is the only way back to a hand after a reload.
 */

import { createClient } from "@connectrpc/connect";
import {
  type Account,
  AccountService,
  Role,
  type Session as SessionMessage,
} from "../gen/riverlog/v1/account_pb.js";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { noSession, Refusal, unavailable } from "../refusal.js";
import { pause } from "../retry.js";
import type { Shelf } from "../shelf.js";
import { Store } from "../store.js";
import { type Calls, type Signing, unsigned } from "./transport.js";

export interface Player {
  readonly id: string;
  readonly name: string;
  /** Whether the account has neither a password nor an outside identity. */
  readonly guest: boolean;
  readonly role: Role;
  /** Whether it signs in through the room's OpenID Connect provider. */
  readonly outside: boolean;
  /** Staff of a real-money room can do nothing until they have set one up. */
  readonly needsSecondFactor: boolean;
}

type Stored = Pick<Player, "id" | "name" | "guest"> & Partial<Player> & { refreshToken: string };

const KEY = "riverlog.session";
const ACCESS_KEY = "riverlog.access";
const RENEWAL_WAIT_MS = 1_000;

function isStaleToken(failure: unknown): failure is Refusal {
  const reasons = [Reason.TOKEN_EXPIRED, Reason.TOKEN_INVALID];
  return failure instanceof Refusal && reasons.includes(failure.reason);
}

/**
 * Whether neither waiting nor a new token would help, as for a suspended account.
 * @internal
 */
export function isLasting(failure: unknown): failure is Refusal {
  if (!(failure instanceof Refusal) || failure.error.retryable) return false;
  return failure.reason !== Reason.INTERNAL && failure.error.code !== "UNAUTHENTICATED";
}

/** @internal */
export class Session {
  /** `lapse` is there if the server, and not the user, ended the last session. */
  readonly store = new Store<{ player?: Player; lapse?: Refusal }>({});
  refreshToken = "";
  /** The last access token, even if it has been refused since. */
  latestToken = "";
  private token?: string;
  private refreshing?: Promise<string>;
  private readonly accounts;

  constructor(
    private readonly calls: Calls,
    private readonly shelf: Shelf,
  ) {
    this.accounts = createClient(AccountService, calls.transport(unsigned, 0));
    this.reload();
  }

  /** Takes up the stored session, which another tab may have changed. */
  reload(): void {
    const stored = this.shelf.read<Stored>(KEY);
    this.become(stored?.refreshToken ? stored : undefined);
    this.latestToken = this.refreshToken && (this.shelf.read<string>(ACCESS_KEY) ?? "");
  }

  adopt({ session }: { session?: SessionMessage }, keep = true): Account {
    const account = session?.account;
    if (!session || !account?.profile) throw unavailable("The answer holds no session.");
    const { playerId: id, name, guest } = account.profile;
    const { role, outside, needsSecondFactor } = account;
    const { refreshToken } = session;
    const stored = { id, name, guest, role, outside, needsSecondFactor, refreshToken };
    if (keep) {
      this.shelf.write(ACCESS_KEY, session.accessToken);
      this.shelf.write(KEY, stored);
    }
    this.latestToken = session.accessToken;
    this.become(stored, session.accessToken);
    return account;
  }

  forget(lapse?: Refusal): void {
    if (this.isStored()) {
      this.shelf.remove(ACCESS_KEY);
      this.shelf.remove(KEY);
    }
    this.refreshToken = this.latestToken = "";
    this.token = this.refreshing = undefined;
    this.store.set({ player: undefined, lapse });
  }

  /** The device's clock may be wrong, so a token is used until the server refuses it. */
  readonly signing: Signing = () => {
    const playerId = this.store.state.player?.id;
    // A retry must never sign out, delete or seat somebody who has signed in since.
    const ownToken = async () => {
      const token = await this.accessToken();
      if (this.store.state.player?.id === playerId) return token;
      throw noSession("Another player has signed in since the call began.");
    };
    return async (call) => {
      const token = await ownToken();
      try {
        return await call(token);
      } catch (failure) {
        if (!isStaleToken(failure)) throw failure;
        if (this.token === token) this.discardAccessToken();
        return call(await ownToken());
      }
    };
  };

  async accessToken(): Promise<string> {
    if (!this.refreshToken) throw this.nobody();
    if (this.token) return this.token;
    this.refreshing ??= this.refresh(this.refreshToken);
    return this.refreshing;
  }

  /** For the stream, which takes an expired token for as long as the lobby cannot renew it. */
  async streamToken(): Promise<string> {
    const [fresh, wait] = [this.accessToken(), this.calls.begin()];
    try {
      await Promise.race([fresh, pause(RENEWAL_WAIT_MS, wait.signal)]);
    } catch (failure) {
      if (isLasting(failure)) throw failure;
    } finally {
      wait.abort();
    }
    return this.latestToken || fresh;
  }

  discardAccessToken(): void {
    this.token = undefined;
  }

  nobody(): Refusal {
    const message = "Nobody is signed in; call createGuest, register, signIn or resume first.";
    return this.store.state.lapse ?? noSession(message);
  }

  private async refresh(refreshToken: string): Promise<string> {
    const isCurrent = () => this.refreshToken === refreshToken;
    try {
      const answer = await this.accounts.refresh({ refreshToken });
      if (isCurrent()) this.adopt(answer, this.isStored());
      return answer.session?.accessToken ?? "";
    } catch (failure) {
      // The token is a guest's only key, so nothing but the server's own verdict discards it.
      if (isStaleToken(failure) && isCurrent()) this.forget(failure);
      throw failure;
    } finally {
      if (isCurrent()) this.refreshing = undefined;
    }
  }

  /** Another client may have stored a newer session, which this one has not heard of. */
  private isStored(): boolean {
    return this.shelf.read<Stored>(KEY)?.refreshToken === this.refreshToken;
  }

  private become(stored: Stored | undefined, token?: string): void {
    const refreshToken = stored?.refreshToken ?? "";
    if (refreshToken !== this.refreshToken) this.token = this.refreshing = undefined;
    this.refreshToken = refreshToken;
    this.token = token ?? this.token;
    if (stored) {
      const { id, name, guest, role = Role.PLAYER } = stored;
      const { outside = false, needsSecondFactor = false } = stored;
      const player = { id, name, guest, role, outside, needsSecondFactor };
      const known = this.store.state.player;
      const isSame = JSON.stringify(known) === JSON.stringify(player);
      this.store.set({ player: isSame ? known : player, lapse: undefined });
    } else {
      this.store.set({ player: undefined });
    }
  }
}
