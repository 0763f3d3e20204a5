/** One watched table as the page shows it: the SDK's state as a signal, and the story so far. */

import { batch, signal } from "@preact/signals";
import { type Choice, Reason, type Refusal, type Table, type TableState } from "@riverlog/client";
import type { LeaveReason } from "@riverlog/client/v1/game_pb";
import type { SeatView, Update } from "@riverlog/client/v1/view_pb";
import { asRefusal, client } from "../client";
import type { View } from "../tournament/view";
import { leaversAfter } from "./leavers";
import { isSeated, isWaitedFor } from "./seat";
import { type Told, tell } from "./story";

const MAX_STORY = 300;

export class WatchedTable {
  /** Absent until there is a picture. */
  readonly state = signal<TableState | undefined>(undefined);
  /** The choices in advance that may yet be played, which are known even before a picture. */
  readonly choices = signal<Choice[]>([]);
  readonly story = signal<Told[]>([]);
  /** Those who left a tournament's table with the hand that it still shows. */
  readonly leavers = signal<SeatView[]>([]);
  /** Why the watch has ended. */
  readonly refusal = signal<Refusal | undefined>(undefined);
  /** How the player's last sitting here ended. */
  readonly departure = signal<{ amount: bigint; reason: LeaveReason } | undefined>(undefined);
  /** What the latest recovery undid, until the player has read it. */
  readonly setback = signal<TableState["setback"] | "tableGone">(undefined);
  /** Whether the player is on the way from here to another table. */
  readonly moving = signal(false);
  /** Why the last such move failed, until the player has read it. */
  readonly failedMove = signal<Refusal | undefined>(undefined);
  /** At a tournament's table, the tournament, once the table has been on screen. */
  readonly tournament = signal<View | undefined>(undefined);
  /** Whether a tournament has moved the player here, until they have played a hand or read it. */
  readonly movedHere = signal<true | undefined>(undefined);
  /** Whether the table has been on screen since the player last got a seat at it. */
  readonly seen = signal(false);
  /** The hands of the story that the player was dealt into. */
  playedHandIds: string[] = [];
  /** The operator's link, which only the top-up prompt carries. */
  depositUrl = "";
  private table?: Table;
  private unsubscribe = () => {};

  constructor(
    readonly id: string,
    public code: string,
    private readonly onMove: (from: WatchedTable, toTableId: string) => void,
  ) {}

  /** For commands, which need a picture first. */
  get api(): Table {
    if (!this.table) throw new Error("The table has no picture yet.");
    return this.table;
  }

  /** The table says so a moment before the player's list of places does. */
  get hasLeft(): boolean {
    const state = this.state.peek();
    const isBack = state?.seat || state?.view.waitingList.includes(client.playerId);
    return this.departure.peek() !== undefined && !isBack;
  }

  /** A tournament seats its players by itself, and so must call them. */
  get isUnseenSeat(): boolean {
    const state = this.state.value;
    return Boolean(state?.view.settings?.tournament) && isSeated(state) && !this.seen.value;
  }

  get isCalling(): boolean {
    return isWaitedFor(this.state.value) || this.isUnseenSeat;
  }

  /** Starts the watch, starts it again after its end, or gives it a new code. */
  watch(): void {
    const watching = client.watch(this.id, this.code);
    const table = client.state.tables.get(this.id);
    if (table && table === this.table) return void watching.catch(() => {});
    this.unsubscribe();
    this.table = table;
    this.refusal.value = undefined;
    if (table) this.unsubscribe = table.subscribe((state) => batch(() => this.follow(state)));
    watching.catch((failure) => {
      if (table === this.table) this.refusal.value = asRefusal(failure);
    });
  }

  unwatch(): void {
    this.unsubscribe();
    this.table?.unwatch();
    this.table = undefined;
  }

  private follow(state: TableState): void {
    const { id } = this.table ?? this;
    if (id !== this.id) {
      // The SDK's object has gone along with the player, and is the new table's to keep.
      this.unsubscribe();
      this.table = undefined;
      this.onMove(this, id);
      return;
    }
    const before = this.state.peek();
    this.choices.value = [...new Set([state.choice, state.earlierChoice])].filter(Boolean);
    // Before the first picture it is `watch` that says why there is none.
    if (!state.update) return;
    if (state.setback && state.setback !== before?.setback) {
      this.setback.value = state.setback;
      this.departure.value = undefined;
    }
    if (state.update !== before?.update) this.retell(state.update, before?.update);
    if (isSeated(state)) this.departure.value = undefined;
    if (isSeated(state) && !isSeated(before)) {
      this.failedMove.value = undefined;
      this.seen.value = false;
    }
    this.depositUrl = state.own.topUpPrompt?.depositUrl ?? this.depositUrl;
    this.state.value = state;
    this.refusal.value = state.refusal;
    // The database has gone back to before the table was opened.
    if (state.refusal?.reason === Reason.TABLE_NOT_FOUND) {
      this.state.value = undefined;
      this.setback.value = "tableGone";
    }
  }

  private retell(update: Update, before?: Update): void {
    const told = tell(update.happenings, before?.table?.seats ?? [], update.table?.seats ?? []);
    this.story.value = update.snapshot ? [] : [...this.story.peek(), ...told].slice(-MAX_STORY);
    if (update.snapshot) this.playedHandIds = [];
    this.leavers.value = leaversAfter(update, before, this.leavers.peek());
    const handId = update.own?.cards.length ? update.table?.hand?.handId : undefined;
    if (handId && handId !== this.playedHandIds.at(-1)) {
      this.playedHandIds = [...this.playedHandIds, handId].slice(-MAX_STORY);
    }
    for (const { kind } of update.happenings) {
      if (kind.case === "settled" && this.playedHandIds.includes(kind.value.handId)) {
        this.movedHere.value = undefined;
      }
      if (kind.case === "left" && kind.value.playerId === client.playerId) {
        this.departure.value = kind.value.reason ? kind.value : undefined;
      }
    }
  }
}
