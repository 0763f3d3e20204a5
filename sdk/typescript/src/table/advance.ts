/**
 * The player's choice in advance at one table. The table must never hold one that is not shown.
 *
 * No update shows a choice, and the table forgets it in an outage. So the player's wish is stored,
 * for all tabs, and sent until the table confirms it. Where it is unclear what the table holds, the
 * wish becomes a withdrawal. Wishes go one at a time, as commands can overtake one another.
 */

import type { Street } from "../gen/riverlog/v1/game_pb.js";
import { Choice } from "../gen/riverlog/v1/table_pb.js";
import { SeatStatus, type Update } from "../gen/riverlog/v1/view_pb.js";
import type { Outbox } from "../play/outbox.js";
import type { Refusal } from "../refusal.js";
import { newCommandId } from "../retry.js";
import type { Shelf } from "../shelf.js";
import { pictureOf } from "./state.js";

interface Wish {
  /** It stays the same when the wish is sent again, so a choice is never played twice. */
  commandId: string;
  handId: string;
  street: Street;
  /** `Choice.UNSPECIFIED` for a withdrawal. */
  choice: Choice;
  amount: string;
  afterSeq: string;
  /** After a recovery the hand's id may come again, with other cards. */
  recoveryId: string;
  /** Sitting out drops a choice, but one that is made afterwards stands. */
  wasSittingOut: boolean;
  confirmed: boolean;
  /** What the table may hold instead, until this is confirmed. */
  earlier: Choice;
}

export interface AdvanceParts {
  playerId: string;
  outbox: Outbox;
  shelf: Shelf;
  isLive(): boolean;
  changed(): void;
}

export class Advance {
  private readonly key: string;
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly tableId: string,
    private readonly parts: AdvanceParts,
  ) {
    this.key = `riverlog.advance.${parts.playerId}.${tableId}`;
  }

  shown(): { choice: Choice; earlierChoice: Choice } {
    const { choice = Choice.UNSPECIFIED, earlier = Choice.UNSPECIFIED } = this.wish() ?? {};
    return { choice, earlierChoice: earlier };
  }

  choose(choice: Choice, amount: bigint, update: Update | undefined): Promise<void> {
    const before = this.shown();
    return this.keepAndSend({
      commandId: newCommandId(),
      handId: update?.table?.hand?.handId ?? "",
      street: update?.table?.hand?.street ?? 0,
      choice,
      amount: String(choice === Choice.CALL ? amount : 0n),
      afterSeq: String(update?.lastSeq ?? 0n),
      recoveryId: update?.table?.recovery?.id ?? "",
      wasSittingOut: pictureOf(update).seat?.status === SeatStatus.SITTING_OUT,
      confirmed: false,
      earlier: before.choice || before.earlierChoice,
    });
  }

  follow(update: Update, afterBreak: boolean): void {
    const wish = this.wish();
    if (!wish) return;
    const fate = fateOf(wish, update);
    const resumed = update.happenings.some(({ kind }) => kind.case === "resumed");
    if (fate === "over" || (fate === "spent" && wish.confirmed)) {
      this.keep(undefined);
    } else if (fate !== "stands" && wish.choice) {
      this.withdraw(wish, fate === "unknown" ? wish.choice : wish.earlier);
    } else if (afterBreak || resumed) {
      // A refusal clears the choice on the screen, which is all that there is to say of it.
      this.keepAndSend({ ...wish, confirmed: false }).catch(() => {});
    }
  }

  private withdraw(wish: Wish, earlier: Choice): void {
    const withdrawal = { commandId: newCommandId(), choice: Choice.UNSPECIFIED, amount: "0" };
    this.keepAndSend({ ...wish, ...withdrawal, confirmed: false, earlier }).catch(() => {});
  }

  private keepAndSend(wish: Wish): Promise<void> {
    this.keep(wish);
    const sent = this.sending.then(() => this.send(wish));
    this.sending = sent.catch(() => {});
    return sent;
  }

  private async send(wish: Wish): Promise<void> {
    const { commandId: id, handId, street, choice } = wish;
    const isLatest = () => this.wish()?.commandId === id;
    if (!isLatest()) return;
    try {
      const value = { handId, street, choice, amount: BigInt(wish.amount) };
      // After a break only `follow` may send a choice again, once it has seen that it stands.
      await this.parts.outbox.send(
        { id, tableId: this.tableId, kind: { case: "chooseInAdvance", value } },
        () => isLatest() && (!choice || this.parts.isLive()),
      );
    } catch (refusal) {
      if (!isLatest()) return;
      const { retryable, code } = (refusal as Refusal).error ?? {};
      const isUnanswered = retryable || code === "UNAUTHENTICATED";
      if (isUnanswered && !this.parts.isLive()) return;
      if (choice) this.withdraw(wish, isUnanswered ? choice : wish.earlier);
      else if (!isUnanswered) return this.keep(undefined);
      throw refusal;
    }
    const confirmed = { ...wish, confirmed: true, earlier: Choice.UNSPECIFIED };
    if (isLatest()) this.keep(choice ? confirmed : undefined);
  }

  private wish(): Wish | undefined {
    return this.parts.shelf.read<Wish>(this.key);
  }

  private keep(wish: Wish | undefined): void {
    if (wish) this.parts.shelf.write(this.key, wish);
    else this.parts.shelf.remove(this.key);
    this.parts.changed();
  }
}

/** "over": no choice can be played on that street. "spent": it has been played, or has lapsed. */
function fateOf(wish: Wish, update: Update): "stands" | "over" | "spent" | "unknown" {
  const { view, seat } = pictureOf(update);
  const [hand, afterSeq] = [view.hand, BigInt(wish.afterSeq)];
  if ((view.recovery?.id ?? "") !== wish.recoveryId) return "over";
  // The wish was made in a tab that has read further.
  if (update.lastSeq < afterSeq) return "stands";
  if (!hand || hand.over || !seat || seat.folded || seat.allIn) return "over";
  if (hand.handId !== wish.handId || hand.street !== wish.street) return "over";
  // A snapshot does not say whether the choice has been played.
  if (update.snapshot && update.lastSeq !== afterSeq) return "unknown";
  const played = update.happenings.some(
    ({ seq, kind }) => kind.case === "acted" && kind.value.seat === seat.seat && seq > afterSeq,
  );
  const namesPrice = wish.choice === Choice.CHECK || wish.choice === Choice.CALL;
  const satOut = seat.status === SeatStatus.SITTING_OUT && !wish.wasSittingOut;
  const lapsed = satOut || (namesPrice && seat.toCall !== BigInt(wish.amount));
  return played || lapsed ? "spent" : "stands";
}
