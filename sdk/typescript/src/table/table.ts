/** A table as a page or a program plays at it: its state, and a method for each command. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import { type Verdict, verdictOn } from "../fairness/verdict.js";
import { Reason } from "../gen/riverlog/v1/errors_pb.js";
import type { ActionKind, HostOrderSchema } from "../gen/riverlog/v1/game_pb.js";
import type { Proof } from "../gen/riverlog/v1/history_pb.js";
import { type ChatLine, type Choice, ChooseInAdvanceSchema } from "../gen/riverlog/v1/table_pb.js";
import type { OwnView, SeatView, TableView, Turn, Update } from "../gen/riverlog/v1/view_pb.js";
import type { Draft } from "../play/outbox.js";
import { encode, invalid, Refusal } from "../refusal.js";
import { after } from "../retry.js";
import { Store } from "../store.js";
import type { SentSeed } from "./seeds.js";
import type { TableState } from "./state.js";
import type { Watch } from "./watch.js";

type Truthy<Value> = Exclude<Value, false | 0 | 0n | "" | null | undefined>;

/**
 * How long an accepted command waits for the picture to show it.
 * @internal
 */
export const CATCH_UP_MS = 10_000;

/**
 * A watched table, from `Client.watch`, `createTable`, `quickSeat` or `move`.
 *
 * Each command resolves once the state shows its effect, and rejects with a `Refusal`. When a
 * tournament moves the player, this object goes along: its `id` and its state become the new table's.
 */
export class Table {
  #watch: Watch;
  readonly #store: Store<TableState>;
  #readTurnId = 0n;

  /** @internal */
  constructor(watch: Watch) {
    this.#watch = watch;
    this.#store = new Store(watch.store.state);
    this.#mirror(watch);
  }

  get id(): string {
    return this.#watch.id;
  }

  /** The code to share, if the table is private. */
  get invitationCode(): string {
    return this.#watch.invitationCode;
  }

  get state(): TableState {
    return this.#store.state;
  }

  /** Calls `listener` now and at each change, until the function that it returns is called. */
  readonly subscribe = (listener: (state: TableState) => void): (() => void) =>
    this.#store.subscribe(listener);

  /** The sequence number of the picture. It can fall when `view.recovery` changes. */
  get seq(): bigint {
    return this.state.update?.lastSeq ?? 0n;
  }

  get view(): TableView {
    return this.state.view;
  }

  get own(): OwnView {
    return this.state.own;
  }

  get seat(): SeatView | undefined {
    return this.state.seat;
  }

  get live(): boolean {
    return this.state.live;
  }

  /** The turn, if it is the player's. `act` answers the last one that was read here. */
  get turn(): Turn | undefined {
    const { turn } = this.state;
    this.#readTurnId = turn?.id ?? this.#readTurnId;
    return turn;
  }

  /** The last 1,000 seeds sent to this table, oldest first. */
  get seeds(): readonly SentSeed[] {
    return this.#watch.seeds.sent;
  }

  /** Checks a proof against the client's notes. It is refused if there are none of that hand. */
  checkDeal(proof: Proof): Verdict {
    const handId = `${this.id}-${proof.number}`;
    const seen = this.#watch.line.witness.seen(handId);
    if (!seen) throw invalid("proof", `This client has no notes on hand ${proof.number}.`);
    return verdictOn(handId, proof, seen);
  }

  /** The present picture, then each update until the table closes or is unwatched. */
  [Symbol.asyncIterator](): AsyncGenerator<Update, void> {
    return this.#readOn((watch) => watch.read());
  }

  /** The lines in `state.chat`, then each new one. */
  chatLines(): AsyncGenerator<ChatLine, void> {
    return this.#readOn((watch) => watch.chat.read(() => [...watch.store.state.chat]));
  }

  /** Tries `predicate(table)` now and at each change, and gives its first truthy value. */
  until<Found>(
    predicate: (table: Table) => Found,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<Truthy<Found>> {
    let stop = () => {};
    return new Promise<Truthy<Found>>((resolve, reject) => {
      const abort = () => reject(signal?.reason);
      const unsubscribe = this.subscribe(({ ended }) => {
        try {
          const found = predicate(this);
          if (found) resolve(found as Truthy<Found>);
          else if (ended) reject(this.#watch.ending);
        } catch (fault) {
          reject(fault);
        }
      });
      stop = () => {
        unsubscribe();
        signal?.removeEventListener("abort", abort);
      };
      if (signal?.aborted) abort();
      signal?.addEventListener("abort", abort);
    }).finally(() => stop());
  }

  /**
   * Whether `predicate` comes true within `ms`.
   * @internal
   */
  async within(ms: number, predicate: (table: Table) => unknown): Promise<boolean> {
    const wait = new AbortController();
    const callOff = after(ms, () => wait.abort());
    return this.until(predicate, wait)
      .then(Boolean, () => false)
      .finally(callOff);
  }

  /** Stops following the table. This does not give up a seat. */
  unwatch(): void {
    const message = "The table is no longer watched.";
    const code = "NOT_FOUND";
    this.#watch.end(new Refusal({ code, reason: Reason.TABLE_NOT_FOUND, message }), true);
  }

  /** Sits down: at `seat`, or else at the seat on offer or any free one. */
  takeSeat(buyIn: bigint, { seat = 0 } = {}): Promise<void> {
    const value = { seat, buyIn, invitationCode: this.invitationCode };
    // The seed rides along, as sitting down can start a hand at once.
    return this.#send({ case: "takeSeat", value }, { seed: this.#watch.seeds.next(this.view) });
  }

  /** Buys more chips. During a hand they join the stack when it ends. */
  topUp(amount: bigint): Promise<void> {
    return this.#send({ case: "topUp", value: { amount } });
  }

  /** Answers the top-up prompt: yes holds the seat for `topUp`, and no gives it up. */
  answerTopUp(yes: boolean): Promise<void> {
    return this.#send({ case: "answerTopUp", value: { yes } });
  }

  /** Refills the stack to this amount between hands; 0 turns that off. */
  setAutoTopUp(to: bigint): Promise<void> {
    return this.#send({ case: "setAutoTopUp", value: { to } });
  }

  /** Chooses whether to straddle whenever left of the big blind. */
  setStraddle(on: boolean): Promise<void> {
    return this.#send({ case: "setStraddle", value: { on } });
  }

  /** Chooses whether all-ins are run twice. They are if all live players want it. */
  setRunTwice(on: boolean): Promise<void> {
    return this.#send({ case: "setRunTwice", value: { on } });
  }

  /** As the host of a private table, gives an order such as `{ case: "pause", value: true }`. */
  host(kind: MessageInitShape<typeof HostOrderSchema>["kind"]): Promise<void> {
    return this.#send({ case: "host", value: { kind } });
  }

  /**
   * Answers `turn`, or else the turn last read from `table.turn`; never a later one. `amount` is
   * what to bet or raise to. A turn that has passed is refused as stale.
   */
  async act(kind: ActionKind, amount = 0n, { turn }: { turn?: Turn } = {}): Promise<void> {
    const turnId = turn?.id ?? this.#readTurnId;
    if (!turnId) {
      const message = "There is no turn to answer; pass `turn`, or read `table.turn` first.";
      throw new Refusal({ code: "FAILED_PRECONDITION", reason: Reason.NOT_YOUR_TURN, message });
    }
    await this.#send({ case: "act", value: { turn: turnId, kind, amount } });
  }

  /**
   * Chooses for the player's next turn on this street. `Choice.CALL` needs its price, and
   * `Choice.UNSPECIFIED` withdraws the choice.
   */
  async chooseInAdvance(choice: Choice, amount = 0n): Promise<void> {
    if (this.#watch.ending) throw this.#watch.ending;
    encode(ChooseInAdvanceSchema, { choice, amount });
    await this.#watch.advance.choose(choice, amount, this.state.update);
  }

  /** Shows the player's cards of the hand that has just ended. */
  showCards(): Promise<void> {
    // The hand's id may be another hand's by the time that a break is over.
    const { recoveryId } = this.#watch;
    const wanted = () => this.state.live && this.#watch.recoveryId === recoveryId;
    return this.#send({ case: "showCards", value: { handId: this.view.hand?.handId } }, { wanted });
  }

  /** Keeps the seat, with no new hands dealt to it. */
  sitOut(): Promise<void> {
    return this.#send({ case: "sitOut", value: {} });
  }

  sitIn(): Promise<void> {
    return this.#send({ case: "sitIn", value: {} });
  }

  /** Gives up the seat: at once, or when the hand ends if dealt in. The watch goes on. */
  leave(): Promise<void> {
    return this.#send({ case: "leave", value: {} });
  }

  /** Waits for a seat. The offer shows in `seat`, and `takeSeat` accepts it. */
  joinWaitingList(): Promise<void> {
    return this.#send({ case: "joinWaitingList", value: { invitationCode: this.invitationCode } });
  }

  /** Stops waiting, or turns down the seat on offer. */
  leaveWaitingList(): Promise<void> {
    return this.#send({ case: "leaveWaitingList", value: {} });
  }

  chat(text: string): Promise<void> {
    return this.#send({ case: "chat", value: { text } });
  }

  #mirror(watch: Watch): void {
    [this.#watch, this.#readTurnId] = [watch, 0n];
    watch.store.subscribe((state) => {
      if (watch !== this.#watch) return;
      if (watch.next) this.#mirror(watch.next);
      else this.#store.set(state);
    });
  }

  async *#readOn<Item>(read: (watch: Watch) => AsyncGenerator<Item, void>) {
    for (let watch: Watch | undefined = this.#watch; watch; watch = watch.next) yield* read(watch);
  }

  async #send(
    kind: Draft["kind"],
    { seed, wanted }: { seed?: Draft["seed"]; wanted?: () => boolean } = {},
  ): Promise<void> {
    const watch = this.#watch;
    const { line, recoveryId } = watch;
    const seq = await line.outbox.send({ tableId: this.id, kind, seed }, wanted);
    // A log that has gone back may have lost the command, and may not reach `seq` for long.
    const isShown = () => this.seq >= seq || watch.recoveryId !== recoveryId || Boolean(watch.next);
    // The command has been applied, so a picture that lags is no reason to say otherwise.
    if (!isShown()) await this.within(CATCH_UP_MS, isShown);
  }
}
