/**
 * The player's choice in advance at one table.
 *
 * No update shows it, and the table forgets it in an outage. So the tab stores it, to show it after
 * a reload and to send it again, until an update shows that it has been played or has lapsed.
 */

import { signal } from "@preact/signals";
import type { Outbox } from "../api/outbox";
import type { Street } from "../gen/riverlog/v1/game_pb";
import { Choice } from "../gen/riverlog/v1/table_pb";
import type { Update } from "../gen/riverlog/v1/view_pb";
import type { Shelf } from "../storage";
import { ownSeat } from "./seat";

interface Chosen {
  handId: string;
  street: Street;
  choice: Choice;
  toCall: string;
  afterSeq: string;
  /** After a recovery the hand's id may come again, with other cards. */
  recoveryId?: string;
}

export class Advance {
  readonly chosen = signal<Chosen | undefined>(undefined);
  private readonly key: string;
  private sendings = 0;

  constructor(
    private readonly tableId: string,
    private readonly outbox: Outbox,
    private readonly shelf: Shelf,
    private readonly isLive: () => boolean,
  ) {
    this.key = `riverlog.advance.${tableId}`;
    this.chosen.value = shelf.read<Chosen>(this.key);
  }

  /** `Choice.UNSPECIFIED` withdraws the choice. */
  choose(choice: Choice, update: Update): Promise<void> {
    const hand = update.table?.hand;
    if (!hand) return Promise.resolve();
    const toCall = String(ownSeat(update)?.toCall ?? 0n);
    const { handId, street } = hand;
    const [afterSeq, recoveryId] = [String(update.lastSeq), update.table?.recovery?.id];
    const chosen = { handId, street, choice, toCall, afterSeq, recoveryId };
    this.keep(choice ? chosen : undefined);
    return this.send(chosen);
  }

  follow(update: Update, afterBreak: boolean): void {
    const chosen = this.chosen.peek();
    if (!chosen) return;
    if (!stands(chosen, update)) {
      this.sendings++;
      this.keep(undefined);
    } else if (afterBreak || update.happenings.some(({ kind }) => kind.case === "resumed")) {
      // A refusal clears the choice on the screen, which is all that there is to say of it.
      this.send(chosen).catch(() => {});
    } else if (update.table?.hand?.turn?.seat === update.own?.seat) {
      this.keep(undefined);
    }
  }

  private async send({ handId, street, choice, toCall }: Chosen): Promise<void> {
    const sending = ++this.sendings;
    const isLatest = () => sending === this.sendings;
    const value = { handId, street, choice, amount: choice === Choice.CALL ? BigInt(toCall) : 0n };
    try {
      const kind = { case: "chooseInAdvance", value } as const;
      // After a break only `follow` may send a choice again, once it has seen that it stands.
      const wanted = () => isLatest() && (!choice || this.isLive());
      await this.outbox.send({ tableId: this.tableId, kind }, wanted);
    } catch (refusal) {
      if (isLatest()) this.keep(undefined);
      throw refusal;
    }
  }

  private keep(chosen: Chosen | undefined): void {
    this.chosen.value = chosen;
    if (chosen) this.shelf.write(this.key, chosen);
    else this.shelf.remove(this.key);
  }
}

function stands(chosen: Chosen, update: Update): boolean {
  const [hand, seat] = [update.table?.hand, ownSeat(update)];
  if (!hand || !seat || hand.over) return false;
  if (update.table?.recovery?.id !== chosen.recoveryId) return false;
  if (hand.handId !== chosen.handId || hand.street !== chosen.street) return false;
  // A snapshot does not say whether the choice has been played, and it must never play twice.
  if (update.snapshot && update.lastSeq !== BigInt(chosen.afterSeq)) return false;
  const played = update.happenings.some(
    ({ seq, kind }) =>
      kind.case === "acted" && kind.value.seat === seat.seat && seq > BigInt(chosen.afterSeq),
  );
  const namesPrice = chosen.choice === Choice.CHECK || chosen.choice === Choice.CALL;
  return !played && !(namesPrice && seat.toCall !== BigInt(chosen.toCall));
}
