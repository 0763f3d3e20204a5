/** Finding, entering and playing tournaments: `Client.tournaments`. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Client as ServiceClient } from "@connectrpc/connect";
import { DEFAULT_LIMIT, gather } from "./calls/lists.js";
import { Reason } from "./gen/riverlog/v1/errors_pb.js";
import {
  type Entry,
  EntryStatus,
  type ListedEntry,
  type Structure,
  type TournamentListing,
  type TournamentPlanSchema,
  type TournamentService,
  type TournamentTableListing,
  type TournamentView,
} from "./gen/riverlog/v1/tournament_pb.js";
import { Refusal } from "./refusal.js";
import { newCommandId, pause } from "./retry.js";
import type { Table } from "./table/table.js";

/** News of an entry is sent only once, so whoever waits for it also asks this often. */
const ASK_AGAIN_MS = 5_000;

type Wait = { signal?: AbortSignal };

/** @internal */
export interface TournamentParts {
  api: ServiceClient<typeof TournamentService>;
  /** Ends with `signal`, and with the client. */
  begin(signal?: AbortSignal): AbortController;
  /** Calls `listener` at each piece of news of the player's entries, until told to stop. */
  onEntry(listener: () => void): () => void;
  watchSeated(tableId: string, invitationCode: string): Promise<Table>;
}

/** A private tournament needs its `invitationCode`, except from its creator and its entrants. */
export class Tournaments {
  readonly #parts: TournamentParts;
  readonly #api: TournamentParts["api"];

  /** @internal */
  constructor(parts: TournamentParts) {
    this.#parts = parts;
    this.#api = parts.api;
  }

  /** The public tournaments, soonest first; or those that have `ended`, latest first. */
  listings({ ended = false, limit = DEFAULT_LIMIT } = {}): Promise<TournamentListing[]> {
    const read = (page: object) => this.#api.listTournaments({ ...page, ended });
    return gather(limit, read, ({ tournaments }) => tournaments);
  }

  /** The built-in stacks and levels, slowest first. */
  async structures(): Promise<Structure[]> {
    return (await this.#api.listStructures({})).structures;
  }

  /** A tournament now, with the player's latest entry as `own`. A code alone finds it too. */
  async get(tournamentId: string, invitationCode = ""): Promise<TournamentView> {
    const { tournament } = await this.#api.getTournament({ tournamentId, invitationCode });
    return tournament as TournamentView;
  }

  /** The entries with chips, most first; then those that are out, by place. */
  standings(
    tournamentId: string,
    invitationCode = "",
    { limit = DEFAULT_LIMIT } = {},
  ): Promise<Entry[]> {
    const read = (page: object) =>
      this.#api.listStandings({ ...page, tournamentId, invitationCode });
    return gather(limit, read, ({ entries }) => entries);
  }

  /** The open tables by number, for `Client.watch`. */
  tables(
    tournamentId: string,
    invitationCode = "",
    { limit = DEFAULT_LIMIT } = {},
  ): Promise<TournamentTableListing[]> {
    const read = (page: object) =>
      this.#api.listTournamentTables({ ...page, tournamentId, invitationCode });
    return gather(limit, read, ({ tables }) => tables);
  }

  /** The player's entries and results, newest first; or only those that are `unsettled`. */
  entries({ unsettled = false, limit = DEFAULT_LIMIT } = {}): Promise<ListedEntry[]> {
    const read = (page: object) => this.#api.listEntries({ ...page, unsettled });
    return gather(limit, read, ({ entries }) => entries);
  }

  /** Opens a tournament that is entered by the view's code. This does not enter the player. */
  async createPrivate(
    plan: MessageInitShape<typeof TournamentPlanSchema>,
  ): Promise<TournamentView> {
    const request = { commandId: newCommandId(), plan };
    return (await this.#api.createPrivateTournament(request)).tournament as TournamentView;
  }

  /** As its creator, calls off a tournament that has not started. */
  async cancelPrivate(tournamentId: string): Promise<void> {
    await this.#api.cancelPrivateTournament({ tournamentId });
  }

  /** Pays the buy-in and the fee. */
  async enter(tournamentId: string, invitationCode = ""): Promise<Entry> {
    const request = { commandId: newCommandId(), tournamentId, invitationCode };
    return (await this.#api.enterTournament(request)).entry as Entry;
  }

  /** Before the start, gives up the entry. The WIN is back in the wallet a moment later. */
  async withdraw(tournamentId: string): Promise<void> {
    await this.#api.withdrawEntry({ commandId: newCommandId(), tournamentId });
  }

  /**
   * Waits for the player's seat, and gives its table, which follows every move from then on. Gives
   * nothing if the entry is out, or is refunded meanwhile.
   */
  async seat(tournamentId: string, wait: Wait = {}): Promise<Table | undefined> {
    const isIn = ({ status }: Entry) =>
      status === EntryStatus.ENTERED || status === EntryStatus.PLAYING;
    const { own, invitationCode } = await this.#until(
      tournamentId,
      wait,
      (entry) => Boolean(entry.tableId) || !isIn(entry),
    );
    return isIn(own) ? this.#parts.watchSeated(own.tableId, invitationCode) : undefined;
  }

  /** Waits until the player's latest entry has its final place and prize, or is refunded meanwhile. */
  async result(tournamentId: string, wait: Wait = {}): Promise<Entry> {
    return (await this.#until(tournamentId, wait, ({ final }) => final)).own;
  }

  async #until(tournamentId: string, { signal }: Wait, isReached: (entry: Entry) => boolean) {
    let seen: Entry | undefined;
    for (;;) {
      const round = this.#parts.begin(signal);
      round.signal.throwIfAborted();
      const stop = this.#parts.onEntry(() => round.abort());
      try {
        const { tournament } = await this.#api.getTournament({ tournamentId }, { signal });
        // A view leaves out an entry that has been refunded.
        const refunded = seen && { ...seen, status: EntryStatus.REFUNDED, final: true };
        const { own = refunded, invitationCode } = tournament as TournamentView;
        if (!own) {
          const message = "The player has no entry in this tournament.";
          throw new Refusal({ code: "FAILED_PRECONDITION", reason: Reason.NOT_ENTERED, message });
        }
        if (isReached(own)) return { own, invitationCode };
        seen = own;
        await pause(ASK_AGAIN_MS, round.signal);
      } finally {
        stop();
        round.abort();
      }
    }
  }
}
