/** Signing in through the room's OpenID Connect provider: by an ID token, or by the code flow. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import { base64Encode } from "@bufbuild/protobuf/wire";
import { sha256 } from "@noble/hashes/sha2";
import type { Account, SignInOutsideRequestSchema } from "../gen/riverlog/v1/account_pb.js";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import { Refusal, unavailable } from "../refusal.js";
import type { Shelf } from "../shelf.js";
import type { Accounts } from "./accounts.js";
import type { Session } from "./session.js";

const KEY = "riverlog.outside";

/** What must outlast the trip to the provider. */
interface Trip {
  state: string;
  nonce: string;
  codeVerifier: string;
  redirectUri: string;
}

const randomText = () => base64Encode(crypto.getRandomValues(new Uint8Array(32)), "url");

function failed(message: string): Refusal {
  return new Refusal({ code: "UNAUTHENTICATED", reason: Reason.OUTSIDE_SIGN_IN_FAILED, message });
}

export class OutsideSignIn {
  constructor(
    private readonly accounts: Accounts,
    private readonly session: Session,
    private readonly tabShelf: Shelf,
  ) {}

  async signIn(request: MessageInitShape<typeof SignInOutsideRequestSchema>): Promise<Account> {
    const { open, signed } = this.accounts;
    const accounts = this.session.store.state.player?.guest ? signed : open;
    return this.session.adopt(await accounts.signInOutside(request));
  }

  async begin(redirectUri: string): Promise<string> {
    const { outside, authorizationEndpoint, clientId } = await this.accounts.open.getWaysIn({});
    if (!outside) {
      const message = "This card room has no OpenID Connect provider.";
      throw new Refusal({ code: "FAILED_PRECONDITION", reason: Reason.WAY_IN_CLOSED, message });
    }
    if (!authorizationEndpoint) throw unavailable("The sign-in provider cannot be reached.");
    const [state, nonce, codeVerifier] = [randomText(), randomText(), randomText()];
    this.tabShelf.write(KEY, { state, nonce, codeVerifier, redirectUri } satisfies Trip);
    const address = new URL(authorizationEndpoint);
    const query = {
      response_type: "code",
      scope: "openid profile",
      client_id: clientId,
      redirect_uri: redirectUri,
      state,
      nonce,
      code_challenge: base64Encode(sha256(codeVerifier), "url"),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
    return address.href;
  }

  async finish(returnedTo: string): Promise<Account> {
    const query = new URL(returnedTo).searchParams;
    const trip = this.tabShelf.read<Trip>(KEY);
    // Otherwise a link could sign its victim in to somebody else's account.
    if (!trip || trip.state !== query.get("state")) {
      throw failed("This sign-in was not begun in this tab, or has been finished already.");
    }
    this.tabShelf.remove(KEY);
    const code = query.get("code");
    if (!code) throw failed(`The provider refused: ${query.get("error") ?? "it gave no code"}.`);
    const { nonce, codeVerifier, redirectUri } = trip;
    return this.signIn({ nonce, code: { code, codeVerifier, redirectUri } });
  }
}
