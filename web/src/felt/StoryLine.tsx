/** One happening as a line of the hand log. Kinds that are not known here draw nothing. */

import {
  ActionKind,
  type HostOrder,
  LeaveReason,
  type PotResult,
} from "@riverlog/client/v1/game_pb";
import type { Happening_Acted, Happening_Board } from "@riverlog/client/v1/view_pb";
import type { ComponentChildren } from "preact";
import type { Told } from "../room/story";
import { whole, words } from "../words/language";
import { InlineCards } from "./Card";

export function StoryLine({ happening: { kind }, names, players }: Told) {
  const { story, felt, table, recovery, games } = words();
  const nameOf = (seat: number) => names.get(seat) || felt.seat(seat);
  const by = (seat: number, deed: ComponentChildren) => (
    <span class="line">
      <bdi>{nameOf(seat)}</bdi> {deed}
    </span>
  );
  switch (kind.case) {
    case "sat":
      return by(kind.value.seat, story.sat);
    case "bought":
      return by(kind.value.seat, story.bought(whole(kind.value.amount)));
    case "left":
      return by(kind.value.seat, partingOf(kind.value.reason));
    case "dealt":
      return (
        <span class="line deal">
          <b>{table.hand(whole(Number(kind.value.handId.split("-").at(-1))))}</b>
          {story.blinds(nameOf(kind.value.smallBlindSeat), nameOf(kind.value.bigBlindSeat))}
          {kind.value.straddleSeat > 0 && ` · ${games.straddled(nameOf(kind.value.straddleSeat))}`}
          {kind.value.antes > 0n && ` · ${games.antes(whole(kind.value.antes))}`}
        </span>
      );
    case "acted":
      return by(kind.value.seat, deedOf(kind.value));
    case "returned":
      return by(kind.value.seat, story.returned(whole(kind.value.amount)));
    case "board":
      return (
        <span class="line">
          <b>{streetOf(kind.value)}</b> <InlineCards cards={kind.value.cards} />
        </span>
      );
    case "shown":
      return by(kind.value.seat, [
        story.shows,
        " ",
        <InlineCards key="cards" cards={kind.value.cards} />,
      ]);
    case "mucked":
      return by(kind.value.seat, story.mucks);
    case "settled":
      return <Winnings pots={kind.value.pots} nameOf={nameOf} />;
    case "runTwice":
      return <span class="line">{games.runningTwice}</span>;
    case "hosted":
      return <span class="line">{orderOf(kind.value.order, players)}</span>;
    case "resumed":
      return <span class="line">{story.resumed}</span>;
    case "voided":
      return (
        <span class="line">
          {story.voided} {recovery.doubts[kind.value.doubt]}
        </span>
      );
    case "deckReplaced":
      return <span class="line">{recovery.replaced}</span>;
    default:
      return null;
  }
}

export function streetOf({ street, secondRun }: Happening_Board): string {
  const { streets, games } = words();
  return secondRun ? `${games.run(2)} · ${streets[street]}` : streets[street];
}

function partingOf(reason: LeaveReason): string {
  const { story, tournament } = words();
  if (reason === LeaveReason.KNOCKED_OUT) return tournament.knockedOut;
  return reason === LeaveReason.MOVED ? tournament.movedAway : story.left;
}

function orderOf(order: HostOrder | undefined, players: Told["players"]): string {
  const { told, somebody } = words().hosting;
  if (!order) return told.newCode;
  const { kind } = order;
  switch (kind.case) {
    case undefined:
      return "";
    case "close":
      return told.close;
    case "pause":
    case "noSpectators":
      return told[kind.case](kind.value);
    default:
      return told[kind.case](players?.get(kind.value) || somebody);
  }
}

function deedOf({ kind, paid, to, allIn, timedOut }: Happening_Acted): string {
  const { story } = words();
  const deeds: Partial<Record<ActionKind, string>> = {
    [ActionKind.FOLD]: story.folds,
    [ActionKind.CHECK]: story.checks,
    [ActionKind.CALL]: story.calls(whole(paid)),
    [ActionKind.BET]: story.bets(whole(to)),
    [ActionKind.RAISE]: story.raises(whole(to)),
  };
  return [deeds[kind], allIn && story.allIn, timedOut && story.timedOut]
    .filter(Boolean)
    .join(" · ");
}

function Winnings({ pots, nameOf }: { pots: PotResult[]; nameOf(seat: number): string }) {
  const { felt, ranks, story, games } = words();
  const rake = pots.reduce((sum, pot) => sum + pot.rake, 0n);
  const perRun = pots.filter(({ run }) => run < 2).length;
  function potName(index: number) {
    const [side, run] = [index % perRun, pots[index]?.run];
    const name = side ? felt.sidePot(side) : felt.mainPot;
    return run ? `${games.run(run)} · ${name}` : name;
  }
  return (
    <>
      {pots.flatMap((pot, index) =>
        pot.winners.map(({ seat, amount, rank, bestFive }) => (
          <span key={`${potName(index)} ${seat}`} class="line winnings">
            {pots.length > 1 && `${potName(index)}: `}
            {felt.wins(nameOf(seat), whole(amount))}
            {rank ? ` · ${ranks[rank]} ` : null}
            <InlineCards cards={bestFive} />
          </span>
        )),
      )}
      {rake > 0n && <span class="line">{story.rake(whole(rake))}</span>}
    </>
  );
}
