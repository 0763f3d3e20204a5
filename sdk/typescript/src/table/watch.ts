/**
 * One table as the client follows it. Updates are taken in strict order: a repeat is dropped, and a
 * gap is asked for again. Sequence numbers compare only under one recovery of the table.
 */

import { Broadcast } from "../broadcast.js";
import type { Witness } from "../fairness/witness.js";
import { type Error as ApiError, Reason } from "../gen/riverlog/v1/errors_pb.js";
import type { ChatLine } from "../gen/riverlog/v1/table_pb.js";
import type { Update } from "../gen/riverlog/v1/view_pb.js";
import type { Request } from "../play/connection.js";
import type { Outbox } from "../play/outbox.js";
import { Refusal } from "../refusal.js";
import { after, waitMs } from "../retry.js";
import type { Shelf } from "../shelf.js";
import { Store } from "../store.js";
import { Advance } from "./advance.js";
import { Moves } from "./moves.js";
import { Seeds } from "./seeds.js";
import { setbackOf } from "./setback.js";
import { pictureOf, type TableState } from "./state.js";

export const MAX_UNREAD_UPDATES = 512;
const MAX_CHAT = 200;

/** What a watch needs of its stream. */
export interface Line {
  playerId: string;
  sendSeeds: boolean;
  patienceMs: number;
  outbox: Outbox;
  witness: Witness;
  shelf: Shelf;
  tabShelf: Shelf;
  send(request: Request): void;
  ended(): void;
}

/** A sequence number means something only together with the recovery under which it was seen. */
interface Position {
  seq: string;
  recoveryId: string;
}

export class Watch {
  readonly store: Store<TableState>;
  private readonly updates = new Broadcast<Update>(MAX_UNREAD_UPDATES, (unread) =>
    asSnapshot(unread.at(-1)),
  );
  readonly chat = new Broadcast<ChatLine>(MAX_CHAT, (unread) => unread.slice(1));
  readonly advance: Advance;
  readonly seeds: Seeds;
  readonly moves: Moves;
  /** The watch that has taken over, once a tournament has moved the player. */
  next?: Watch;
  recoveryId?: string;
  /** What those who wait are told, once the watch is over. */
  ending?: Refusal;
  private readonly resumeKey: string;
  private afterSeq?: bigint;
  /** The log can be seen to go back a moment before the recovery that explains it. */
  private furthest?: Update;
  private first?: Update;
  private failures = 0;
  private callOffRetry?: () => void;
  private callOffEnd?: () => void;
  /** A better code has come since the server was last asked. */
  private hasNewCode = false;

  constructor(
    readonly id: string,
    public invitationCode: string,
    readonly line: Line,
  ) {
    this.seeds = new Seeds(id, line);
    this.moves = new Moves(id, line.playerId);
    this.advance = new Advance(id, {
      ...line,
      isLive: () => this.store.state.live,
      changed: () => this.showChoice(),
    });
    this.store = new Store<TableState>({
      ...pictureOf(undefined),
      ...this.advance.shown(),
      chat: [],
      live: false,
      setback: undefined,
      ended: false,
      refusal: undefined,
    });
    this.resumeKey = `riverlog.resume.${id}`;
    const stored = line.tabShelf.read<Position>(this.resumeKey);
    this.afterSeq = stored?.seq ? BigInt(stored.seq) : undefined;
    this.recoveryId = stored?.recoveryId;
  }

  useCode(code: string): void {
    this.hasNewCode ||= code !== "" && code !== this.invitationCode;
    this.invitationCode = code || this.invitationCode;
  }

  /** Starts the watch, or takes it up where it broke off. */
  ask(): void {
    const { id: tableId, invitationCode, afterSeq, recoveryId } = this;
    const from = afterSeq === undefined ? {} : { afterSeq, recoveryId };
    this.hasNewCode = false;
    this.line.send({ case: "watch", value: { tableId, invitationCode, ...from } });
    this.breakOff();
  }

  breakOff(): void {
    this.callOffRetry?.();
    this.store.set({ live: false });
  }

  take(update: Update): void {
    const { update: before, live } = this.store.state;
    if (!update.snapshot && update.firstSeq - 1n !== this.afterSeq) {
      // While a watch is being replaced, what was on its way from the old one does not follow on.
      if (live && update.lastSeq > (this.afterSeq ?? 0n)) this.ask();
      return;
    }
    const setback = this.noteRecovery(update);
    [this.afterSeq, this.failures] = [update.lastSeq, 0];
    this.notePosition(update);
    this.line.witness.observe(update, before?.table?.hand?.handId);
    this.first ??= update;
    const picture = pictureOf(update);
    this.seeds.follow(picture.view, picture.seat);
    this.advance.follow(update, !live);
    this.moves.follow(update);
    // A watch that resumes with nothing new is answered with an update that covers no event.
    if (!before || update.snapshot || update.firstSeq <= update.lastSeq) this.updates.put(update);
    this.store.set({ ...picture, setback, live: true });
    // A tournament closes a table before it seats that table's players at the others.
    if (picture.view.closed && !this.moves.isDue) {
      const message = "The table has closed.";
      const code = "FAILED_PRECONDITION";
      this.end(new Refusal({ code, reason: Reason.TABLE_CLOSED, message }), true);
    }
  }

  hear(line: ChatLine): void {
    this.chat.put(line);
    this.store.set({ chat: [...this.store.state.chat, line].slice(-MAX_CHAT) });
  }

  /** The server has ended the watch: ask again if that can help. */
  cutOff(error: ApiError): void {
    if (error.reason === Reason.CANNOT_RESUME) {
      this.afterSeq = undefined;
      this.ask();
    } else if (error.reason === Reason.RESUME || error.retryable || this.hasNewCode) {
      this.callOffRetry?.();
      this.callOffRetry = after(waitMs(this.failures++, error), () => this.ask());
      this.store.set({ live: false });
    } else if (this.moves.isDue) {
      // The player's places may yet name the new table.
      const isClosed = this.store.state.view.closed;
      this.callOffEnd ??= after(this.line.patienceMs, () => this.end(new Refusal(error), isClosed));
    } else {
      this.end(new Refusal(error), false);
    }
  }

  /** Readers go on with `next`, and nobody is told of an end. */
  handOver(next: Watch): void {
    this.next = next;
    const message = "The tournament has moved the player to another table.";
    this.stop(new Refusal({ code: "FAILED_PRECONDITION", reason: Reason.MOVED, message }), true);
    this.store.set({ live: false, turn: undefined, refusal: this.ending });
  }

  /** Those who wait get the refusal. So do readers, unless the end is an ordinary one. */
  end(refusal: Refusal, quietly: boolean, mayResume = false): void {
    if (this.ending) return;
    this.stop(refusal, quietly, mayResume);
    const isOwnEnd = quietly && !this.store.state.view.closed;
    const told = isOwnEnd ? undefined : refusal;
    this.store.set({ ended: true, refusal: told, live: false, turn: undefined });
  }

  /** A watch's first update keeps its happenings, which after a reload are the hand's story. */
  read(): AsyncGenerator<Update, void> {
    return this.updates.read(() => {
      const { update } = this.store.state;
      return update && update === this.first ? [update] : asSnapshot(update);
    });
  }

  showChoice(): void {
    this.store.set(this.advance.shown());
  }

  private stop(refusal: Refusal, quietly: boolean, mayResume = false): void {
    this.ending = refusal;
    this.callOffRetry?.();
    this.callOffEnd?.();
    if (!mayResume) this.line.tabShelf.remove(this.resumeKey);
    this.line.send({ case: "unwatch", value: this.id });
    this.updates.end(quietly ? undefined : refusal);
    this.chat.end(quietly ? undefined : refusal);
    this.line.ended();
  }

  private noteRecovery(update: Update): TableState["setback"] {
    let { setback } = this.store.state;
    const recoveryId = update.table?.recovery?.id ?? "";
    if (this.recoveryId !== undefined && this.recoveryId !== recoveryId) {
      setback = setbackOf(this.furthest, update);
      this.furthest = undefined;
    }
    if (update.lastSeq >= (this.furthest?.lastSeq ?? 0n)) this.furthest = update;
    this.recoveryId = recoveryId;
    return setback;
  }

  /** A reload resumes from the deal, or from the first look, and so gets the hand's story back. */
  private notePosition({ snapshot, lastSeq, happenings }: Update): void {
    const deal = happenings.findLast(({ kind }) => kind.case === "dealt");
    if (!snapshot && !deal) return;
    const seq = String(deal ? deal.seq - 1n : lastSeq);
    this.line.tabShelf.write(this.resumeKey, { seq, recoveryId: this.recoveryId });
  }
}

/** The update's picture as a first update. */
function asSnapshot(update: Update | undefined): Update[] {
  return update ? [{ ...update, snapshot: true, firstSeq: 1n, happenings: [] }] : [];
}
