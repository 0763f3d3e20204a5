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
import { type Calls, type Signer, unsigned } from "./transport.js";

export interface Player {
  readonly id: string;
  readonly name: string;
  /** Whether the account has no password. */
  readonly guest: boolean;
  readonly role: Role;
}

type Stored = Omit<Player, "role"> & { role?: Role; refreshToken: string };

const KEY = "riverlog.session";
const ACCESS_KEY = "riverlog.access";
const RENEWAL_WAIT_MS = 1_000;
const STALE_TOKEN = [Reason.TOKEN_EXPIRED, Reason.TOKEN_INVALID];

/** @internal */
export class Session {
  /** `lapse` is there if the server, and not the user, ended the last session. */
  readonly store = new Store<{ player?: Player; lapse?: Refusal }>({});
  refreshToken = "";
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

  get latestToken(): string {
    return this.refreshToken && (this.token ?? this.shelf.read<string>(ACCESS_KEY) ?? "");
  }

  /** Takes up the stored session, which another tab may have changed. */
  reload(): void {
    const stored = this.shelf.read<Stored>(KEY);
    this.become(stored?.refreshToken ? stored : undefined);
  }

  adopt({ session }: { session?: SessionMessage }): Account {
    const account = session?.account;
    if (!session || !account?.profile) throw unavailable("The answer holds no session.");
    const { playerId: id, name, guest } = account.profile;
    const stored = { id, name, guest, role: account.role, refreshToken: session.refreshToken };
    this.shelf.write(ACCESS_KEY, session.accessToken);
    this.shelf.write(KEY, stored);
    this.become(stored, session.accessToken);
    return account;
  }

  forget(lapse?: Refusal): void {
    // Another tab may have stored a newer session, which this one has not heard of yet.
    if (this.shelf.read<Stored>(KEY)?.refreshToken === this.refreshToken) {
      this.shelf.remove(ACCESS_KEY);
      this.shelf.remove(KEY);
    }
    this.refreshToken = "";
    this.token = this.refreshing = undefined;
    this.store.set({ player: undefined, lapse });
  }

  /** The device's clock may be wrong, so a token is used until the server refuses it. */
  readonly sign: Signer = async (call) => {
    const token = await this.accessToken();
    try {
      return await call(token);
    } catch (failure) {
      if (!(failure instanceof Refusal && STALE_TOKEN.includes(failure.reason))) throw failure;
      if (this.token === token) this.discardAccessToken();
      return call(await this.accessToken());
    }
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
    await Promise.race([fresh, pause(RENEWAL_WAIT_MS, wait.signal)]).catch(() => {});
    wait.abort();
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
      if (isCurrent()) this.adopt(answer);
      return answer.session?.accessToken ?? "";
    } catch (failure) {
      // The token is a guest's only key, so nothing but the server's own verdict discards it.
      const isOver = failure instanceof Refusal && STALE_TOKEN.includes(failure.reason);
      if (isOver && isCurrent()) this.forget(failure);
      throw failure;
    } finally {
      if (isCurrent()) this.refreshing = undefined;
    }
  }

  private become(stored: Stored | undefined, token?: string): void {
    const refreshToken = stored?.refreshToken ?? "";
    if (refreshToken !== this.refreshToken) this.token = this.refreshing = undefined;
    this.refreshToken = refreshToken;
    this.token = token ?? this.token;
    if (stored) {
      const { id, name, guest, role = Role.PLAYER } = stored;
      const [known, player] = [this.store.state.player, { id, name, guest, role }];
      const isSame = JSON.stringify(known) === JSON.stringify(player);
      this.store.set({ player: isSame ? known : player, lapse: undefined });
    } else {
      this.store.set({ player: undefined });
    }
  }
}
