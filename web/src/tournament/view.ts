/** A tournament as its viewer sees it, kept current, and the ways to put its parts into words. */

import {
  type Entry,
  EntryStatus,
  type Level,
  type TournamentListing,
  type TournamentPlan,
  TournamentService,
  TournamentStatus,
  type TournamentView,
} from "@riverlog/client/v1/tournament_pb";
import { most } from "../amounts";
import { client, entryNews } from "../client";
import { usePolled } from "../ui/polling";
import { blinds, moment, whole, words } from "../words/language";

export const api = client.service(TournamentService);

/** The parts that the server always sends. */
export type View = TournamentView & { listing: TournamentListing & { plan: TournamentPlan } };

/** It changes with each piece of news about the player's entries, which is a reason to ask again. */
export function newsKey(): string {
  const { entryId, status, tableId, final } = entryNews.value ?? {};
  return `${entryId} ${status} ${tableId} ${final}`;
}

export function useTournament(tournamentId: string, code: string, key = "") {
  const load = async () => (await client.tournaments.get(tournamentId, code)) as View;
  return usePolled(load, `${key} ${newsKey()}`, (view) => view.paidOut);
}

export const hasEnded = ({ status }: TournamentListing): boolean =>
  status === TournamentStatus.FINISHED || status === TournamentStatus.CANCELLED;

export const costOf = (plan?: TournamentPlan): bigint => (plan ? plan.buyIn + plan.fee : 0n);

/** Before the start, at least what the fewest entries that it can start with will pay in. */
export function poolOf({ plan, status, prizePool }: TournamentListing): bigint {
  if (!plan || status !== TournamentStatus.OPEN) return prizePool;
  return most(prizePool, plan.buyIn * BigInt(plan.minEntries));
}

export const levelBlinds = (level?: Level): string =>
  level ? blinds(level.bigBlind, level.smallBlind) : "";

export function statusOf({ status, paused, entryOpen, ...rest }: TournamentListing): string {
  const { tournament: say } = words();
  if (paused && !rest.endedMs) return say.paused;
  return status === TournamentStatus.RUNNING && entryOpen ? say.lateEntry : say.statuses[status];
}

export function startOf({ plan, startedMs, endedMs }: TournamentListing): string {
  const timeMs = startedMs || plan?.startsMs || endedMs;
  return timeMs ? moment(timeMs) : words().tournament.sitAndGo;
}

/** A sit-and-go shows how full it is, and one in play how many are left. */
export function entriesOf({ plan, status, entries, entriesLeft }: TournamentListing): string {
  if (status === TournamentStatus.RUNNING)
    return words().tournament.leftOf(whole(entriesLeft), whole(entries));
  const isFilling = status === TournamentStatus.OPEN && !plan?.startsMs;
  return isFilling ? `${whole(entries)}/${whole(plan?.maxEntries ?? 0)}` : whole(entries);
}

/** How an entry ended: its place and what it won. Empty while it has not. */
export function outcomeOf(entry: Entry | undefined, listing: TournamentListing) {
  const { tournament: say } = words();
  if (entry?.status === EntryStatus.SHARED_OUT) {
    return { news: say.calledOff, more: say.yourShare(whole(entry.prize)) };
  }
  if (entry?.status !== EntryStatus.PLACED) return undefined;
  if (!entry.final) return { news: say.outForNow, more: "" };
  return {
    news: entry.place === 1 ? say.won : say.placed(whole(entry.place), whole(listing.entries)),
    more: entry.prize ? say.yourPrize(whole(entry.prize)) : "",
  };
}
