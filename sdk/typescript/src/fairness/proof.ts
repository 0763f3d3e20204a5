/** Checks a hand's proof against what the client kept. Nothing in the proof is taken on trust. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils";
import type { Doubt, Recovery } from "../gen/riverlog/v1/game_pb.js";
import type { Proof } from "../gen/riverlog/v1/history_pb.js";
import type { HandView } from "../gen/riverlog/v1/view_pb.js";
import { cardHash, commitmentOf, DECK_SIZE, dealingOrder, handContext } from "./deal.js";

/** A `Recovery` that threw away a deck for the hand, in a form that can be stored. */
export interface Replacement {
  id: string;
  doubt: Doubt;
  timeMs: number;
  seq: number;
  handNumber: number;
  commitment: string;
}

export function replacementOf(recovery: Recovery): Replacement {
  return {
    id: recovery.id,
    doubt: recovery.doubt,
    timeMs: Number(recovery.timeMs),
    seq: Number(recovery.seq),
    handNumber: Number(recovery.handNumber),
    commitment: bytesToHex(recovery.replacedCommitment),
  };
}

/** What one viewer saw of one hand. Bytes are in hexadecimal. */
export interface Seen {
  commitment: string;
  /** Whether the commitment was seen before the hand began. A seed shows that too. */
  beforeDeal?: boolean;
  seed?: string;
  ownSeat?: number;
  /** Those dealt in, clockwise from the left of the button. */
  seats: number[];
  holeCards: Record<number, string[]>;
  board: string[];
  /** The cards that only a second run was dealt. */
  secondRun?: string[];
  /** How many each player was dealt; two if absent. */
  holeCardCount?: number;
  /** The table showed one card, and later another in its place. */
  contradicted?: boolean;
  /** The table changed the commitment, and announced no recovery. */
  swapped?: boolean;
  /** The recoveries that named this hand, or undid a commitment that was seen for it. */
  replacements?: Replacement[];
}

export type Fault =
  | "malformed"
  | "otherHand"
  | "commitment"
  | "seats"
  | "opening"
  | "holeCards"
  | "board"
  | "changed"
  | "swapped"
  | "replacements";

const HASH_BYTES = 32;
const MAX_SEAT = 9;
const BOARD_CARDS = 5;

/** A second board begins with the cards that it shares with the first. */
export function secondRunOf({ board, secondBoard }: HandView): string[] {
  return secondBoard.filter((card, place) => card !== board[place]);
}

/** Those that the proof lists and those that the viewer saw, oldest first. */
export function replacementsOf(proof: Proof, seen: Seen): Replacement[] {
  const all = [...proof.replacements.map(replacementOf), ...(seen.replacements ?? [])];
  const byId = new Map(all.map((each) => [each.id, each]));
  return [...byId.values()].sort((a, b) => a.timeMs - b.timeMs);
}

function replacementsHold(proof: Proof, seen: Seen): boolean {
  const [listed, known] = [proof.replacements.map(replacementOf), replacementsOf(proof, seen)];
  const namesHand = ({ handNumber }: Replacement) => handNumber === Number(proof.number);
  const isListed = ({ id, commitment }: Replacement) =>
    listed.some((each) => each.id === id && each.commitment === commitment);
  // The log cannot list a recovery that it lost when it went back once more.
  const kept = known.filter(({ seq }, index) =>
    known.slice(index + 1).every((later) => later.seq > seq),
  );
  return (
    listed.every(namesHand) &&
    kept.filter(namesHand).every(isListed) &&
    known.every(({ commitment }) => commitment !== seen.commitment)
  );
}

export function findFault(proof: Proof, seen: Seen): Fault | undefined {
  if (seen.contradicted) return "changed";
  if (seen.swapped) return "swapped";
  if (!isWellFormed(proof)) return "malformed";
  if (bytesToHex(commitmentOf(proof.cardHashes)) !== seen.commitment) return "commitment";
  if (proof.seats.join() !== seen.seats.join()) return "seats";
  if (!openingsHold(proof)) return "opening";
  if (!replacementsHold(proof, seen)) return "replacements";

  const opened = new Map(proof.openings.map(({ position, card }) => [position, card]));
  const dealt = dealingOrder(hexToBytes(seen.commitment), proof.seeds).map((at) => opened.get(at));
  const [players, each] = [seen.seats.length, seen.holeCardCount ?? 2];
  for (const [seat, cards] of Object.entries(seen.holeCards)) {
    const player = seen.seats.indexOf(Number(seat));
    const given = Array.from({ length: each }, (_, round) => dealt[round * players + player]);
    if (player < 0 || given.join() !== cards.join()) return "holeCards";
  }
  const differs = (cards: string[], first: number) =>
    cards.some((card, index) => card !== dealt[each * players + first + index]);
  if (differs(seen.board, 0) || differs(seen.secondRun ?? [], BOARD_CARDS)) return "board";
  return undefined;
}

function isWellFormed({ tableId, cardHashes, seats, seeds, openings }: Proof): boolean {
  return (
    /^[a-z2-7]{16}$/.test(tableId) &&
    cardHashes.length === DECK_SIZE &&
    cardHashes.every((hash) => hash.length === HASH_BYTES) &&
    areSeats(seats) &&
    areSeats(seeds.map(({ seat }) => seat)) &&
    seeds.every(({ value }) => value.length >= 16 && value.length <= 32) &&
    openings.every(
      ({ card, salt }) => /^[2-9TJQKA][cdhs]$/.test(card) && salt.length === HASH_BYTES,
    )
  );
}

function areSeats(seats: number[]): boolean {
  return new Set(seats).size === seats.length && seats.every((s) => s >= 1 && s <= MAX_SEAT);
}

function openingsHold({ tableId, number, cardHashes, openings }: Proof): boolean {
  const context = handContext(tableId, number);
  return (
    new Set(openings.map(({ card }) => card)).size === openings.length &&
    openings.every(({ position, card, salt }) => {
      const committed = cardHashes[position];
      const hash = cardHash(context, position, card, salt);
      return committed !== undefined && bytesToHex(hash) === bytesToHex(committed);
    })
  );
}
