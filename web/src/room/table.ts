/** One watched table: its latest picture, story and chat, and the player's commands to it. */

import { bytesToHex } from "@noble/hashes/utils";
import { signal } from "@preact/signals";
import type { Connection } from "../api/connection";
import type { Draft, Outbox } from "../api/outbox";
import { Refusal } from "../api/refusal";
import { waitMs } from "../api/retry";
import type { Witness } from "../fairness/witness";
import { type Error as ApiError, Reason } from "../gen/riverlog/v1/errors_pb";
import type { LeaveReason } from "../gen/riverlog/v1/game_pb";
import type { ChatLine } from "../gen/riverlog/v1/table_pb";
import type { Update } from "../gen/riverlog/v1/view_pb";
import { tabShelf } from "../storage";
import { Advance } from "./advance";
import { isSeated } from "./seat";
import { type Setback, setbackOf } from "./setback";
import { type Told, tell } from "./story";

const MAX_STORY = 300;
const MAX_CHAT = 200;

export interface Line {
  playerId: string;
  connection: Connection;
  outbox: Outbox;
  witness: Witness;
}

/** A sequence number means something only together with the recovery under which it was seen. */
interface Position {
  seq: string;
  recoveryId: string;
}

export class WatchedTable {
  readonly update = signal<Update | undefined>(undefined);
  readonly story = signal<Told[]>([]);
  readonly chat = signal<ChatLine[]>([]);
  /** Whether the picture is current. */
  readonly live = signal(false);
  /** Why the watch has ended for good. */
  readonly refusal = signal<Refusal | undefined>(undefined);
  /** How the player's last sitting here ended. */
  readonly departure = signal<{ amount: bigint; reason: LeaveReason } | undefined>(undefined);
  /** What the latest recovery undid, until the player has read it. */
  readonly setback = signal<Setback | "tableGone" | undefined>(undefined);
  readonly advance: Advance;
  /** The operator's link, which only the top-up prompt carries. */
  depositUrl = "";
  private readonly resumeKey: string;
  private afterSeq?: bigint;
  private recoveryId?: string;
  /** The log can be seen to go back a moment before the recovery that explains it. */
  private furthest?: Update;
  private seeded = "";
  private failures = 0;
  private retry?: ReturnType<typeof setTimeout>;

  constructor(
    readonly id: string,
    public code: string,
    private readonly line: Line,
  ) {
    this.advance = new Advance(id, line.outbox, tabShelf, () => this.live.peek());
    this.resumeKey = `riverlog.resume.${id}`;
    const stored = tabShelf.read<Position>(this.resumeKey);
    this.afterSeq = stored?.seq ? BigInt(stored.seq) : undefined;
    this.recoveryId = stored?.recoveryId;
  }

  send(kind: Draft["kind"]): Promise<void> {
    // It names a hand, whose id may be another hand's by the time that a break is over.
    const { recoveryId } = this;
    const wanted = () =>
      kind?.case !== "showCards" || (this.live.peek() && this.recoveryId === recoveryId);
    return this.line.outbox.send({ tableId: this.id, kind }, wanted);
  }

  /** The seed rides along, as sitting down can start a hand at once. */
  takeSeat(seat: number, buyIn: bigint): Promise<void> {
    const table = this.update.peek()?.table;
    return this.line.outbox.send({
      tableId: this.id,
      seed: table && this.line.witness.seedFor(this.id, table),
      kind: { case: "takeSeat", value: { seat, buyIn, invitationCode: this.code } },
    });
  }

  watch(): void {
    clearTimeout(this.retry);
    this.live.value = false;
    this.refusal.value = undefined;
    const from =
      this.afterSeq === undefined ? {} : { afterSeq: this.afterSeq, recoveryId: this.recoveryId };
    const value = { tableId: this.id, invitationCode: this.code, ...from };
    this.line.connection.send({ case: "watch", value });
  }

  unwatch(): void {
    clearTimeout(this.retry);
    tabShelf.remove(this.resumeKey);
    this.line.connection.send({ case: "unwatch", value: this.id });
  }

  watchEnded(error: ApiError): void {
    this.live.value = false;
    if (error.reason === Reason.CANNOT_RESUME) {
      this.afterSeq = undefined;
      this.watch();
    } else if (error.reason === Reason.RESUME || error.retryable) {
      this.retry = setTimeout(() => this.watch(), waitMs(this.failures++, error));
    } else {
      this.refusal.value = new Refusal(error);
      if (error.reason === Reason.TABLE_NOT_FOUND && this.recoveryId !== undefined) this.forget();
    }
  }

  apply(update: Update): void {
    const before = this.update.peek();
    // What was on its way from a watch that has been replaced does not follow on.
    if (!update.snapshot && update.firstSeq - 1n !== this.afterSeq) return;
    const recoveryId = update.table?.recovery?.id ?? "";
    if (this.recoveryId !== undefined && this.recoveryId !== recoveryId) {
      this.setback.value = setbackOf(this.furthest, update);
      this.furthest = undefined;
      this.departure.value = undefined;
    }
    if (update.lastSeq >= (this.furthest?.lastSeq ?? 0n)) this.furthest = update;
    this.afterSeq = update.lastSeq;
    this.recoveryId = recoveryId;
    this.failures = 0;
    this.depositUrl = update.own?.topUpPrompt?.depositUrl ?? this.depositUrl;
    this.line.witness.observe(update, before?.table?.hand?.handId);
    this.advance.follow(update, !this.live.peek());
    this.retell(update, before);
    this.giveSeed(update);
    this.update.value = update;
    this.live.value = true;
  }

  hear(line: ChatLine): void {
    this.chat.value = [...this.chat.peek(), line].slice(-MAX_CHAT);
  }

  /** The database has gone back to before the table was opened. */
  private forget(): void {
    this.update.value = this.afterSeq = this.recoveryId = undefined;
    this.setback.value = "tableGone";
    tabShelf.remove(this.resumeKey);
  }

  private resumeAfter(seq: bigint): void {
    const position: Position = { seq: String(seq), recoveryId: this.recoveryId ?? "" };
    tabShelf.write(this.resumeKey, position);
  }

  private retell(update: Update, before?: Update): void {
    const told = tell(update.happenings, before?.table?.seats ?? [], update.table?.seats ?? []);
    this.story.value = update.snapshot ? [] : [...this.story.peek(), ...told].slice(-MAX_STORY);
    // A reload resumes from the deal, or from the first look, and so gets the hand's story back.
    if (update.snapshot) this.resumeAfter(update.lastSeq);
    for (const { seq, kind } of update.happenings) {
      if (kind.case === "dealt") this.resumeAfter(seq - 1n);
      if (kind.case === "left" && kind.value.playerId === this.line.playerId) {
        this.departure.value = kind.value.reason ? kind.value : undefined;
      }
    }
    if (isSeated(update)) this.departure.value = undefined;
  }

  private giveSeed(update: Update): void {
    if (!update.table || !isSeated(update)) {
      this.seeded = "";
      return;
    }
    const commitment = bytesToHex(update.table.nextCommitment);
    if (commitment === this.seeded) return;
    this.seeded = commitment;
    const seed = this.line.witness.seedFor(this.id, update.table);
    if (!seed) return;
    // A seed that does not arrive stops nothing, and verifying the hand reports it.
    this.line.outbox
      .send({ tableId: this.id, seed }, () => this.seeded === commitment)
      .catch(() => {});
  }
}
