/** One player's way into a card room: the account, the wallet, the lobby, and the tables. */

import type { DescService, MessageInitShape } from "@bufbuild/protobuf";
import { createClient, type Client as ServiceClient } from "@connectrpc/connect";
import { Accounts } from "./calls/accounts.js";
import { DEFAULT_LIMIT, followTables, gather } from "./calls/lists.js";
import { OutsideSignIn } from "./calls/outside.js";
import { type Player, Session } from "./calls/session.js";
import { Calls } from "./calls/transport.js";
import { type Verdict, verdictOn, verdictWithoutNotes } from "./fairness/verdict.js";
import { Witness } from "./fairness/witness.js";
import {
  type Account,
  AccountService,
  type GetWaysInResponse,
  type Profile,
  Role,
} from "./gen/riverlog/v1/account_pb.js";
import type { TableOptionsSchema } from "./gen/riverlog/v1/game_pb.js";
import {
  type HandFilterSchema,
  type HandRecord,
  type HandSummary,
  HistoryService,
  type Proof,
} from "./gen/riverlog/v1/history_pb.js";
import {
  type CreateTableRequest,
  LobbyService,
  type Place,
  type Room,
  type Score,
  type TableFilterSchema,
  type TableListing,
} from "./gen/riverlog/v1/lobby_pb.js";
import { type PlayerUpdate, TableService } from "./gen/riverlog/v1/table_pb.js";
import { TournamentService } from "./gen/riverlog/v1/tournament_pb.js";
import { SeatStatus } from "./gen/riverlog/v1/view_pb.js";
import {
  type Balance,
  type ClaimRefillResponse,
  type StatementEntry,
  WalletService,
} from "./gen/riverlog/v1/wallet_pb.js";
import { ServerClock } from "./play/clock.js";
import { NO_STREAM, PlayStream, type StreamState } from "./play/stream.js";
import { clientClosed, invalid, noSession, type Refusal, unavailable } from "./refusal.js";
import { newCommandId } from "./retry.js";
import { type ClientStorage, Shelf } from "./shelf.js";
import { Store } from "./store.js";
import { CATCH_UP_MS, type Table } from "./table/table.js";
import { Tournaments } from "./tournaments.js";

export interface ClientOptions {
  /** Keeps the session, the notes on hands and choices in advance. Without it, memory does. */
  storage?: ClientStorage;
  /** Keeps where each watch resumes after a reload, as `sessionStorage` can. */
  tabStorage?: ClientStorage;
  /** How long a call or a command is tried for; 60,000 by default, and `Infinity` for ever. */
  patienceMs?: number;
  /** Whether the player takes part in each shuffle, as by default. */
  sendSeeds?: boolean;
}

/** It is replaced whole at each change, and never changed in place. */
export interface ClientState extends StreamState {
  /** Who is signed in. */
  readonly player: Player | undefined;
  /** Why nobody is, if the server ended the last session. */
  readonly lapse: Refusal | undefined;
}

type HandFilter = Omit<MessageInitShape<typeof HandFilterSchema>, "$typeName">;
type TableFilter = Omit<MessageInitShape<typeof TableFilterSchema>, "$typeName" | "roomId">;
type WithOptions = { options?: MessageInitShape<typeof TableOptionsSchema> };
type Destination = WithOptions & { toTableId?: string; invitationCode?: string };
type TableTerm = "name" | "seats" | "minRaise" | "newcomersWait" | "private" | "noPauses";

/** Whatever fails for a passing reason is tried again. Every failure is a `Refusal`. */
export class Client {
  /** Finding, entering and playing tournaments, and the player's results in them. */
  readonly tournaments: Tournaments;
  readonly #calls: Calls;
  readonly #session: Session;
  readonly #accounts: Accounts;
  readonly #outside: OutsideSignIn;
  readonly #lobby: ServiceClient<typeof LobbyService>;
  readonly #wallet: ServiceClient<typeof WalletService>;
  readonly #history: ServiceClient<typeof HistoryService>;
  readonly #settings: { shelf: Shelf; tabShelf: Shelf; patienceMs: number; sendSeeds: boolean };
  readonly #clock = new ServerClock();
  readonly #life = new AbortController();
  readonly #store = new Store<ClientState>({ ...NO_STREAM, player: undefined, lapse: undefined });
  #stream?: PlayStream;
  #hasSubscribers = false;

  /** `url` is the gateway's HTTP address. A session that is in the storage goes on. */
  constructor(url: string, options: ClientOptions = {}) {
    const { storage, tabStorage, patienceMs = 60_000, sendSeeds = true } = options;
    if (!/^https?:\/\/[^/]/.test(url)) {
      throw new TypeError(
        `The gateway's URL must begin with http:// or https://, unlike "${url}".`,
      );
    }
    if (!(patienceMs > 0)) throw new RangeError(`patienceMs must be above 0, not ${patienceMs}.`);
    const [shelf, tabShelf] = [new Shelf(storage), new Shelf(tabStorage)];
    this.#settings = { shelf, tabShelf, patienceMs, sendSeeds };
    this.#calls = new Calls(url.replace(/\/+$/, ""), patienceMs);
    this.#session = new Session(this.#calls, shelf);
    this.#accounts = new Accounts(this.#calls, this.#session);
    this.#outside = new OutsideSignIn(this.#accounts, this.#session, tabShelf);
    this.#lobby = this.service(LobbyService);
    this.#wallet = this.service(WalletService);
    this.#history = this.service(HistoryService);
    this.tournaments = new Tournaments({
      api: this.service(TournamentService),
      begin: (signal) => this.#calls.begin(signal),
      onEntry: (listener) => this.#openStream().onEntry(listener),
      watchSeated: (tableId, invitationCode) => this.#watchSeated(tableId, invitationCode),
    });
    this.#session.store.subscribe(() => this.#followSession());
    globalThis.addEventListener?.("storage", () => this.#reload(), { signal: this.#life.signal });
  }

  /** Hangs up. The session and any seats stay, and the tables' clocks go on. */
  close(): void {
    this.#life.abort();
    this.#calls.close();
    this.#endStream(clientClosed(), true);
    this.#store.set(NO_STREAM);
  }

  get state(): ClientState {
    return this.#store.state;
  }

  /**
   * Calls `listener` now and at each change, until the function that it returns is called. From the
   * first call on, the client keeps its connection open while somebody is signed in.
   */
  readonly subscribe = (listener: (state: ClientState) => void): (() => void) => {
    this.#hasSubscribers = true;
    this.#followSession();
    return this.#store.subscribe(listener);
  };

  /** Empty while nobody is signed in, like the tokens. */
  get playerId(): string {
    return this.#session.store.state.player?.id ?? "";
  }

  /** The latest token. It is renewed while the client is connected, and when a call needs that. */
  get accessToken(): string {
    return this.#session.latestToken;
  }

  /** What `resume` needs. For a guest it is the only key to the wallet. */
  get refreshToken(): string {
    return this.#session.refreshToken;
  }

  /** The server's time, to count deadlines against. */
  serverNowMs(): number {
    return this.#clock.nowMs();
  }

  /** Any service of the API, with the client's token, retries and refusals. */
  service<Service extends DescService>(service: Service): ServiceClient<Service> {
    return createClient(service, this.#calls.transport(this.#session.signing));
  }

  /** The ways to sign in that the room offers, and whether it plays for real money. */
  waysIn(): Promise<GetWaysInResponse> {
    return this.#accounts.open.getWaysIn({});
  }

  /** Makes an account with no password, and signs in to it. */
  async createGuest(name = "", { bot = false } = {}): Promise<Account> {
    return this.#session.adopt(await this.#accounts.open.createGuest({ name, bot }));
  }

  /** Makes an account with a password. A guest who is signed in keeps the id and the wallet. */
  register(name: string, password: string, { bot = false } = {}): Promise<Account> {
    return this.#accounts.register(name, password, bot);
  }

  /**
   * Starts a session. Tables that were watched as another player are unwatched. `code` is from the
   * authenticator app of staff who have a second factor.
   */
  async signIn(name: string, password: string, { code = "" } = {}): Promise<Account> {
    const request = { name, password, secondFactorCode: code };
    return this.#session.adopt(await this.#accounts.open.signIn(request));
  }

  /** Signs in with an ID token from the room's provider. A guest's wallet goes to a new identity. */
  signInOutside(idToken: string, { name = "", nonce = "" } = {}): Promise<Account> {
    return this.#outside.signIn({ idToken, name, nonce });
  }

  /** The provider's address to send the browser to. `tabStorage` keeps the secrets of the trip. */
  beginOutsideSignIn(redirectUri: string): Promise<string> {
    return this.#outside.begin(redirectUri);
  }

  /** Signs in with the whole address that the provider sent the browser back to. */
  finishOutsideSignIn(returnedTo: string): Promise<Account> {
    return this.#outside.finish(returnedTo);
  }

  /** Sets a password with a one-time code from staff, and gives the name to sign in with. */
  async resetPassword(code: string, newPassword: string): Promise<string> {
    return (await this.#accounts.open.resetPassword({ code, newPassword })).name;
  }

  /** Goes on with an earlier session. `places` then tells where the player sits. */
  async resume(refreshToken: string): Promise<Account> {
    return this.#session.adopt(await this.#accounts.open.refresh({ refreshToken }));
  }

  /**
   * Ends the session, after which a guest can never get back in. With `endSession: false` the client
   * only forgets it, and `resume` can take it up again.
   */
  async signOut({ endSession = true } = {}): Promise<void> {
    if (endSession) await this.#accounts.signOut();
    else this.#session.forget();
  }

  /** Changes the password, and ends the player's other sessions. */
  changePassword(oldPassword: string, newPassword: string): Promise<void> {
    return this.#accounts.changePassword(oldPassword, newPassword);
  }

  /** Erases the name and the password for good. A guest needs no password. */
  deleteAccount(password = ""): Promise<void> {
    return this.#accounts.deleteAccount(password);
  }

  /** The names of up to 200 players, and whether each is a bot. */
  async profiles(playerIds: string[]): Promise<Profile[]> {
    return (await this.service(AccountService).getProfiles({ playerIds })).profiles;
  }

  /** The WIN in the wallet and at tables. */
  async balance(): Promise<Balance> {
    return (await this.#wallet.getBalance({})).balance as Balance;
  }

  /** The latest ledger entries, newest first. */
  statement({ limit = DEFAULT_LIMIT } = {}): Promise<StatementEntry[]> {
    return gather(limit, this.#wallet.getStatement, ({ entries }) => entries);
  }

  /** Takes the daily play money of a player who is broke. */
  claimRefill(): Promise<ClaimRefillResponse> {
    return this.#wallet.claimRefill({ commandId: newCommandId() });
  }

  /** The player's balance and places as they stand, then each change, notice, reminder and entry. */
  async *feed(): AsyncGenerator<PlayerUpdate, void> {
    yield* this.#openStream().feed();
  }

  /** The newest finished hands that fit, newest first. */
  hands(options: HandFilter & { limit?: number } = {}): Promise<HandSummary[]> {
    const { limit = DEFAULT_LIMIT, ...filter } = options;
    const read = (page: object) => this.#history.searchHands({ ...page, filter });
    return gather(limit, read, ({ hands }) => hands);
  }

  /** One finished hand, step by step, with the cards that the player saw. */
  async hand(handId: string): Promise<HandRecord> {
    return (await this.#history.getHand({ handId })).hand as HandRecord;
  }

  /** The proof of a finished hand's deal. */
  async proof(handId: string): Promise<Proof> {
    return (await this.#history.getProof({ handId })).proof as Proof;
  }

  /** Checks a finished hand's deal: against the client's notes, or as far as it can without. */
  async checkDeal(handId: string): Promise<Verdict> {
    const proof = await this.proof(handId);
    const seen = new Witness(this.#settings.shelf, this.playerId).seen(handId);
    return seen
      ? verdictOn(handId, proof, seen)
      : verdictWithoutNotes(handId, proof, await this.hand(handId));
  }

  /** The rooms and their stakes. */
  async rooms(): Promise<Room[]> {
    return (await this.#lobby.listRooms({})).rooms;
  }

  /** The open public tables that fit, lowest stake first. */
  tables(
    roomId = "",
    { limit = DEFAULT_LIMIT, ...wanted }: TableFilter & { limit?: number } = {},
  ): Promise<TableListing[]> {
    const filter = { ...wanted, roomId };
    const read = (page: object) => this.#lobby.listTables({ ...page, filter });
    return gather(limit, read, ({ tables }) => tables);
  }

  /** The same list again after each change, until `signal` aborts. */
  async *watchTables(
    roomId = "",
    { signal }: { signal?: AbortSignal } = {},
  ): AsyncGenerator<TableListing[], void> {
    yield* followTables(this.#lobby, roomId, this.#calls.begin(signal));
  }

  /** The private table that a code opens. */
  async findInvitation(invitationCode: string): Promise<TableListing> {
    return (await this.#lobby.findInvitation({ invitationCode })).table as TableListing;
  }

  /** Where the player sits and waits. */
  async places(): Promise<Place[]> {
    return (await this.#lobby.getPlaces({})).places?.places ?? [];
  }

  /** Follows a table. Asked again for a table that it follows, it gives the same `Table`. */
  async watch(tableId: string, invitationCode = ""): Promise<Table> {
    if (!/^[a-z2-7]{16}$/.test(tableId)) {
      throw invalid("table_id", "A table's id is 16 characters, of a to z and 2 to 7.");
    }
    const table = this.#openStream().watch(tableId, invitationCode);
    if (await table.within(this.#settings.patienceMs, ({ state }) => state.update)) return table;
    const refusal = table.state.refusal ?? unavailable(`Table ${tableId} cannot be reached.`);
    table.unwatch();
    throw refusal;
  }

  /** Opens a table, and sits down in its first seat. */
  async createTable(
    roomId: string,
    stake: bigint,
    buyIn: bigint,
    terms: Partial<Pick<CreateTableRequest, TableTerm>> & WithOptions = {},
  ): Promise<Table> {
    const request = { ...terms, commandId: newCommandId(), roomId, stake, buyIn };
    const { tableId, invitationCode } = await this.#lobby.createTable(request);
    return this.#watchSeated(tableId, invitationCode);
  }

  /** Takes any free seat without watching first, which a host may not allow. */
  async sitDown(tableId: string, buyIn: bigint, invitationCode = ""): Promise<Table> {
    const kind = { case: "takeSeat", value: { buyIn, invitationCode } } as const;
    await this.service(TableService).sendCommand({
      command: { id: newCommandId(), tableId, kind },
    });
    return this.#watchSeated(tableId, invitationCode);
  }

  /** Sits down at a public table with exactly these options. One is opened if none fits. */
  async quickSeat(
    roomId: string,
    buyIn: bigint,
    { stake = 0n, options }: { stake?: bigint } & WithOptions = {},
  ): Promise<Table> {
    const request = { commandId: newCommandId(), roomId, stake, buyIn, options };
    return this.#watchSeated((await this.#lobby.quickSeat(request)).tableId, "");
  }

  /**
   * Leaves `table` and unwatches it, for the one named or else another of the same stake. A table
   * with other options than the old one's must be asked for by its `options`.
   */
  async move(
    table: Table,
    buyIn: bigint,
    { toTableId = "", invitationCode = "", options }: Destination = {},
  ) {
    const from = { commandId: newCommandId(), fromTableId: table.id, options };
    const { tableId } = await this.#lobby.moveTable({ ...from, toTableId, buyIn, invitationCode });
    table.unwatch();
    return this.#watchSeated(tableId, invitationCode);
  }

  /** As the host, replaces the table's invitation code, and gives the new one. */
  async changeInvitation(table: Table): Promise<string> {
    const { invitationCode } = await this.#lobby.changeInvitation({ tableId: table.id });
    if (!table.state.ended) await this.watch(table.id, invitationCode);
    return invitationCode;
  }

  /** Who is up and who is down at a private table, for its host and its players. */
  async scores(tableId: string): Promise<Score[]> {
    return (await this.#lobby.getScores({ tableId })).scores;
  }

  async #watchSeated(tableId: string, invitationCode: string): Promise<Table> {
    const table = await this.watch(tableId, invitationCode);
    // The gateway's picture can be a moment behind the lobby's answer.
    await table.within(CATCH_UP_MS, ({ seat }) => seat && seat.status !== SeatStatus.BUYING_IN);
    return table;
  }

  #openStream(): PlayStream {
    const { playerId } = this;
    if (this.#life.signal.aborted) throw clientClosed();
    if (!playerId) throw this.#session.nobody();
    if (this.#stream) return this.#stream;
    const stream = new PlayStream({
      ...this.#settings,
      url: this.#calls.url,
      playerId,
      session: this.#session,
      clock: this.#clock,
      witness: new Witness(this.#settings.shelf, playerId),
    });
    this.#stream = stream;
    stream.store.subscribe(() => stream === this.#stream && this.#publish());
    return stream;
  }

  #endStream(refusal: Refusal, quietly: boolean): void {
    const stream = this.#stream;
    this.#stream = undefined;
    stream?.end(refusal, quietly);
  }

  #followSession(): void {
    const { player, lapse } = this.#session.store.state;
    if (this.#stream?.parts.playerId !== player?.id) {
      this.#endStream(lapse ?? noSession("The player has signed out."), !lapse);
    }
    const mayConnect = player && player.role !== Role.CASHIER && !player.needsSecondFactor;
    if (mayConnect && this.#hasSubscribers && !this.#life.signal.aborted) this.#openStream();
    this.#publish();
  }

  #publish(): void {
    const { player, lapse } = this.#session.store.state;
    this.#store.set({ ...(this.#stream?.store.state ?? NO_STREAM), player, lapse });
  }

  /** Another tab has written to the storage. */
  #reload(): void {
    this.#session.reload();
    this.#stream?.reload();
  }
}
