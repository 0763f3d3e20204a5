/** The player's part in each shuffle at one table. */

import { bytesToHex } from "@noble/hashes/utils";
import type { Witness } from "../fairness/witness.js";
import { SeatStatus, type SeatView, type TableView } from "../gen/riverlog/v1/view_pb.js";
import type { Draft, Outbox } from "../play/outbox.js";

const SEEDS_KEPT = 1_000;

/** A seed, with the commitment that the player had seen before choosing it. */
export interface SentSeed {
  readonly handNumber: bigint;
  readonly commitment: Uint8Array;
  readonly seed: Uint8Array;
}

/** @internal */
export class Seeds {
  sent: readonly SentSeed[] = [];
  private answered = "";

  constructor(
    private readonly tableId: string,
    private readonly line: { witness: Witness; outbox: Outbox; sendSeeds: boolean },
  ) {}

  /** The seed for the next hand, if seeds are sent. */
  next(view: TableView): Draft["seed"] {
    const { witness, sendSeeds } = this.line;
    if (!sendSeeds) witness.expect(this.tableId, view);
    const seed = sendSeeds ? witness.seedFor(this.tableId, view) : undefined;
    const latest = this.sent.at(-1);
    if (seed && (!latest || bytesToHex(latest.seed) !== bytesToHex(seed.value))) {
      const handNumber = (view.hand?.number ?? 0n) + 1n;
      const sent = { handNumber, commitment: seed.commitment, seed: seed.value };
      this.sent = [...this.sent, sent].slice(-SEEDS_KEPT);
    }
    return seed;
  }

  /** A seated player answers each new commitment at once. */
  follow(view: TableView, seat: SeatView | undefined): void {
    const isSeated = seat && seat.status !== SeatStatus.OFFERED;
    const commitment = isSeated ? bytesToHex(view.nextCommitment) : "";
    if (commitment === this.answered) return;
    this.answered = commitment;
    const seed = commitment && this.next(view);
    if (!seed) return;
    // A seed that does not arrive stops nothing, and checking the deal reports it.
    this.line.outbox
      .send({ tableId: this.tableId, seed }, () => this.answered === commitment)
      .catch(() => {});
  }
}
