/** The account's calls that a second try cannot tell from a first, as they have no id. */

import { createClient } from "@connectrpc/connect";
import { type Account, AccountService } from "../gen/riverlog/v1/account_pb.js";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { Refusal } from "../refusal.js";
import type { Session } from "./session.js";
import { type Calls, DoubtfulRefusal, unsigned } from "./transport.js";

export class Accounts {
  readonly open;
  readonly signed;

  constructor(
    calls: Calls,
    private readonly session: Session,
  ) {
    this.open = createClient(AccountService, calls.transport(unsigned));
    this.signed = createClient(AccountService, calls.transport(session.signing));
  }

  async register(name: string, password: string, bot: boolean): Promise<Account> {
    const accounts = this.session.refreshToken ? this.signed : this.open;
    const playerId = this.session.store.state.player?.id;
    try {
      return this.session.adopt(await accounts.register({ name, password, bot }));
    } catch (failure) {
      return this.confirmPassword(name, password, playerId, failure);
    }
  }

  async changePassword(oldPassword: string, newPassword: string): Promise<void> {
    const { id, name = "" } = this.session.store.state.player ?? {};
    try {
      await this.signed.changePassword({ oldPassword, newPassword });
    } catch (failure) {
      await this.confirmPassword(name, newPassword, id, failure);
    }
  }

  async signOut(): Promise<void> {
    const { refreshToken } = this.session;
    try {
      await this.signed.signOut({});
    } catch (failure) {
      if (!(failure instanceof Refusal && failure.reason === Reason.TOKEN_INVALID)) throw failure;
    }
    if (this.session.refreshToken === refreshToken) this.session.forget();
  }

  async deleteAccount(password: string): Promise<void> {
    const { refreshToken } = this.session;
    try {
      await this.signed.deleteAccount({ password });
    } catch (failure) {
      const isGone = failure instanceof DoubtfulRefusal && failure.reason === Reason.TOKEN_INVALID;
      if (!isGone) throw failure;
    }
    if (this.session.refreshToken === refreshToken) this.session.forget();
  }

  /** If the password opens the account, the try whose answer was lost has set it. */
  private async confirmPassword(
    name: string,
    password: string,
    playerId: string | undefined,
    failure: unknown,
  ): Promise<Account> {
    if (!(failure instanceof DoubtfulRefusal)) throw failure;
    const answer = await this.open.signIn({ name, password }).catch(() => Promise.reject(failure));
    if (playerId && playerId !== answer.session?.account?.profile?.playerId) throw failure;
    return this.session.adopt(answer);
  }
}
