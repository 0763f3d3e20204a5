/** What a check of one deal has shown, and what it was checked against. */

import { bytesToHex } from "@noble/hashes/utils";
import type { HandRecord, Proof } from "../gen/riverlog/v1/history_pb.js";
import {
  type Fault,
  findFault,
  type Replacement,
  replacementsOf,
  type Seen,
  secondRunOf,
} from "./proof.js";

type Status = "valid" | "seedTooLate" | "seedFromElsewhere" | "seenTooLate" | "noNotes" | "invalid";

export interface Verdict {
  readonly status: Status;
  /** What does not match, if the status is "invalid". */
  readonly fault?: Fault;
  /** An English sentence for the status or the fault. Its wording may change. */
  readonly reason: string;
  /** The commitment that the proof was checked against, in hexadecimal. */
  readonly commitment: string;
  /** The seed that this client sent, in hexadecimal. */
  readonly seed?: string;
  /** The seeds that counted, by seat, in hexadecimal. */
  readonly seeds: Readonly<Record<number, string>>;
  /** The cards that were checked; hole cards are by seat. */
  readonly holeCards: Readonly<Record<number, readonly string[]>>;
  readonly board: readonly string[];
  /** The cards that only a second run was dealt. */
  readonly secondRun: readonly string[];
  /** Each time that a deck for this hand was thrown away, oldest first. */
  readonly replacements: readonly Replacement[];
}

const REASONS: Record<Exclude<Status, "invalid"> | Fault, string> = {
  valid: "The cards come from the committed deck, and the seed, if one was sent, shuffled it.",
  seedTooLate: "The cards come from the committed deck, but no seed of the player's seat counted.",
  seedFromElsewhere:
    "The cards come from the committed deck, and a seed counted for the player's seat, but not this client's. Another device of theirs sent it, or else the house did.",
  seenTooLate: "The cards match, but the commitment was first seen after the deal.",
  noNotes:
    "The cards match the commitment and the seeds. All three come from the server, so this does not show that the deck was fixed beforehand, or whose the seeds were.",
  malformed: "The proof is malformed.",
  otherHand: "The proof is that of another hand.",
  commitment: "The deck is not the one that was committed to.",
  seats: "The proof deals to other seats than the hand did.",
  opening: "A card is not the one that was committed to.",
  holeCards: "The hole cards are not those that the deck gives.",
  board: "The board is not the one that the deck gives.",
  changed: "The table changed the cards or the seats after it had shown them.",
  swapped: "The table changed its commitment, and announced no recovery.",
  replacements: "The proof does not truly list the replacements of this hand's deck.",
};

/** @internal */
export function verdictOn(
  handId: string,
  proof: Proof,
  seen: Seen,
  status = statusOf(proof, seen),
): Verdict {
  // The card hashes name their hand, so this rules out a deck that has been dealt before.
  const fault =
    `${proof.tableId}-${proof.number}` === handId ? findFault(proof, seen) : "otherHand";
  const { commitment, seed, holeCards, board, secondRun = [] } = seen;
  return {
    ...(fault ? { status: "invalid", fault } : { status }),
    reason: REASONS[fault ?? status],
    seeds: Object.fromEntries(proof.seeds.map(({ seat, value }) => [seat, bytesToHex(value)])),
    ...{ commitment, seed, holeCards, board, secondRun, replacements: replacementsOf(proof, seen) },
  };
}

/**
 * For a hand that was played on another device: the server's record stands in for the notes.
 * @internal
 */
export function verdictWithoutNotes(
  handId: string,
  proof: Proof,
  { summary, steps, holeCards }: HandRecord,
) {
  const hand = steps.at(-1)?.table?.hand;
  const seen: Seen = {
    commitment: bytesToHex(hand?.commitment ?? new Uint8Array()),
    seats: summary?.players.map(({ seat }) => seat) ?? [],
    holeCards: Object.fromEntries(holeCards.map(({ seat, cards }) => [seat, cards])),
    board: hand?.board ?? [],
    secondRun: hand && secondRunOf(hand),
    holeCardCount: hand?.holeCardCount || undefined,
  };
  return verdictOn(handId, proof, seen, "noNotes");
}

/** What the deal shows if its cards match. Only a seat's first seed counts. */
function statusOf({ seeds }: Proof, seen: Seen): Exclude<Status, "invalid"> {
  if (!seen.seed && !seen.beforeDeal) return "seenTooLate";
  if (seeds.some(({ value }) => bytesToHex(value) === seen.seed)) return "valid";
  if (seeds.some(({ seat }) => seat === seen.ownSeat)) return "seedFromElsewhere";
  return seen.seed ? "seedTooLate" : "valid";
}
