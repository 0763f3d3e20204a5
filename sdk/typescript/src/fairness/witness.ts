/**
 * The client's own notes on each hand, which a proof is later checked against.
 *
 * Notes are filed by hand, and the first of everything stands. So a house that swaps a deck after
 * it has seen the seed, or a card after it has shown it, is found out. Only a recovery that the table
 * announces starts a note afresh: that of the hand which it names, and those of all later hands.
 */

import { hmac } from "@noble/hashes/hmac";
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex, hexToBytes, randomBytes } from "@noble/hashes/utils";
import { type Recovery, Street } from "../gen/riverlog/v1/game_pb.js";
import type { Happening, TableView, Update } from "../gen/riverlog/v1/view_pb.js";
import type { Shelf } from "../shelf.js";
import { type Replacement, replacementOf, type Seen, secondRunOf } from "./proof.js";

export const MAX_HANDS_KEPT = 2_000;
const DROPPED_AT_ONCE = 100;
const MAX_REPLACEMENTS_KEPT = 16;
const PREFIX = "riverlog.hand.";
const SEED_KEY = "riverlog.seed-key";
const FIRST_CARD_OF: Partial<Record<Street, number>> = { [Street.TURN]: 3, [Street.RIVER]: 4 };

type Note = Seen & {
  keptMs: number;
  /** The table's recovery when the commitment was seen. */
  recoveryId?: string;
};

export class Witness {
  /** By table, the latest recovery that this tab has been told of. */
  private readonly recoveryIds = new Map<string, string>();

  constructor(
    private readonly shelf: Shelf,
    private readonly playerId: string,
  ) {}

  /** Undefined unless this client saw the hand dealt or in play. */
  seen(handId: string): Seen | undefined {
    const note = this.shelf.read<Note>(this.keyOf(handId));
    return note?.seats.length ? note : undefined;
  }

  /** Notes the commitment of the table's next hand, which the player may be dealt into. */
  expect(tableId: string, table: TableView): void {
    if (!table.nextCommitment.length) return;
    this.recover(tableId, table.recovery);
    this.begin(nextHandId(tableId, table), table.nextCommitment, table, true);
  }

  /** The seed for the table's next hand. It is noted before it can be sent. */
  seedFor(tableId: string, table: TableView) {
    this.expect(tableId, table);
    const handId = nextHandId(tableId, table);
    const note = this.amend(handId, table, (note) => {
      note.seed ??= bytesToHex(hmac(sha256, this.seedKey(), this.keyOf(handId) + note.commitment));
    });
    if (!note?.seed) return undefined;
    return { commitment: hexToBytes(note.commitment), value: hexToBytes(note.seed) };
  }

  /** `handBefore` is the hand that the update's first happenings belong to. */
  observe({ tableId, happenings, table, own }: Update, handBefore = ""): void {
    this.recover(tableId, table?.recovery);
    if (table?.hand && own?.cards.length) {
      this.begin(table.hand.handId, table.hand.commitment, table, false);
    }
    let handId = handBefore;
    for (const { kind } of happenings) {
      if (kind.case === "dealt") handId = kind.value.handId;
      this.amend(handId, table, (note) => noteHappening(note, kind));
    }
    if (!table) return;
    this.amend(nextHandId(tableId, table), table, (note) =>
      noteCommitment(note, table.nextCommitment),
    );
    const { hand } = table;
    if (!hand) return;
    this.amend(hand.handId, table, (note) => {
      noteCommitment(note, hand.commitment);
      notePicture(note, table);
      const dealtIn = table.seats.some(({ seat, dealtIn }) => dealtIn && seat === own?.seat);
      if (!own || !dealtIn) return;
      note.ownSeat ??= own.seat;
      noteHoleCards(note, own.seat, own.cards);
    });
  }

  /** Another tab, or this one before a reload, may have done this already. */
  private recover(tableId: string, recovery?: Recovery): void {
    if (!recovery || this.recoveryIds.get(tableId) === recovery.id) return;
    this.recoveryIds.set(tableId, recovery.id);
    const prefix = this.keyOf(`${tableId}-`);
    for (const key of this.shelf.keys(prefix)) {
      const note = this.shelf.read<Note>(key);
      if (!note || Number(key.slice(prefix.length)) < recovery.handNumber) continue;
      const earlier = note.replacements ?? [];
      if (note.recoveryId === recovery.id || earlier.some(({ id }) => id === recovery.id)) continue;
      const replacements = [...earlier, replacementOf(recovery)].slice(-MAX_REPLACEMENTS_KEPT);
      this.shelf.write(key, { ...blankNote(replacements), swapped: note.swapped });
    }
  }

  /** Seeds derive from one random key, so that two tabs cannot send different ones. */
  private seedKey(): Uint8Array {
    const key = this.shelf.read<string>(SEED_KEY) ?? bytesToHex(randomBytes(32));
    this.shelf.write(SEED_KEY, key);
    return hexToBytes(key);
  }

  private begin(
    handId: string,
    commitment: Uint8Array,
    { recovery }: TableView,
    beforeDeal: boolean,
  ): void {
    const blank = this.shelf.read<Note>(this.keyOf(handId));
    if (blank && (blank.commitment || this.isBehind(handId, blank, recovery))) return;
    if (!blank) this.makeRoom();
    const named = recovery && handId.endsWith(`-${recovery.handNumber}`);
    this.shelf.write(this.keyOf(handId), {
      ...(blank ?? blankNote(named ? [replacementOf(recovery)] : [])),
      commitment: bytesToHex(commitment),
      beforeDeal,
      recoveryId: recovery?.id,
    } satisfies Note);
  }

  /** Whether this tab still reads updates from before a recovery that another tab has noted. */
  private isBehind(handId: string, note: Note, recovery?: Recovery): boolean {
    const latest = note.replacements?.at(-1);
    if (!latest || latest.timeMs <= Number(recovery?.timeMs ?? 0n)) return false;
    const tableId = handId.slice(0, handId.lastIndexOf("-"));
    return this.recoveryIds.get(tableId) !== latest.id;
  }

  private amend(
    handId: string,
    table: TableView | undefined,
    change: (note: Note) => void,
  ): Note | undefined {
    const note = this.shelf.read<Note>(this.keyOf(handId));
    if (!note?.commitment || this.isBehind(handId, note, table?.recovery)) return undefined;
    const before = JSON.stringify(note);
    // All of a table's hands have as many, and no picture may ever show this one.
    note.holeCardCount ??= table?.hand?.holeCardCount || undefined;
    change(note);
    if (JSON.stringify(note) !== before) this.shelf.write(this.keyOf(handId), note);
    return note;
  }

  private makeRoom(): void {
    const keys = this.shelf.keys(PREFIX);
    if (keys.length < MAX_HANDS_KEPT) return;
    const aged = keys.map((key) => ({ key, keptMs: this.shelf.read<Note>(key)?.keptMs ?? 0 }));
    aged.sort((a, b) => a.keptMs - b.keptMs);
    for (const { key } of aged.slice(0, DROPPED_AT_ONCE)) this.shelf.remove(key);
  }

  private keyOf(handId: string): string {
    return `${PREFIX}${this.playerId}.${handId}`;
  }
}

const nextHandId = (tableId: string, { hand }: TableView) =>
  `${tableId}-${(hand?.number ?? 0n) + 1n}`;

function blankNote(replacements: Replacement[]): Note {
  return { commitment: "", seats: [], holeCards: {}, board: [], replacements, keptMs: Date.now() };
}

function noteCommitment(note: Note, commitment: Uint8Array): void {
  if (commitment.length && bytesToHex(commitment) !== note.commitment) note.swapped = true;
}

function noteHappening(note: Note, kind: Happening["kind"]): void {
  if (kind.case === "dealt") note.seats = firstOf(note, note.seats, kind.value.seats);
  if (kind.case === "shown") noteHoleCards(note, kind.value.seat, kind.value.cards);
  if (kind.case !== "board") return;
  const { street, cards, secondRun } = kind.value;
  if (secondRun) noteSecondRun(note, [...new Set([...(note.secondRun ?? []), ...cards])]);
  else noteRun(note, note.board, FIRST_CARD_OF[street] ?? 0, cards);
}

function notePicture(note: Note, { hand, seats }: TableView): void {
  if (!hand) return;
  // Once a hand is over its players may leave, and the picture no longer says who was dealt in.
  if (!hand.over) {
    const dealt = seats.filter(({ dealtIn }) => dealtIn).map(({ seat }) => seat);
    const fromButton = [
      ...dealt.filter((seat) => seat > hand.buttonSeat),
      ...dealt.filter((seat) => seat <= hand.buttonSeat),
    ];
    note.seats = firstOf(note, note.seats, fromButton);
  }
  noteRun(note, note.board, 0, hand.board);
  if (hand.runTwice) noteSecondRun(note, secondRunOf(hand));
  for (const { seat, shownCards } of seats) noteHoleCards(note, seat, shownCards);
}

function noteHoleCards(note: Note, seat: number, cards: string[]): void {
  if (cards.length) note.holeCards[seat] = firstOf(note, note.holeCards[seat] ?? [], cards);
}

function noteSecondRun(note: Note, cards: string[]): void {
  note.secondRun ??= [];
  noteRun(note, note.secondRun, 0, cards);
}

function noteRun(note: Note, run: string[], first: number, cards: string[]): void {
  if (first > run.length) return;
  for (const [index, card] of cards.entries()) {
    run[first + index] ??= card;
    if (run[first + index] !== card) note.contradicted = true;
  }
}

function firstOf<Item>(note: Note, kept: Item[], shown: Item[]): Item[] {
  if (!kept.length) return shown;
  if (kept.join() !== shown.join()) note.contradicted = true;
  return kept;
}
