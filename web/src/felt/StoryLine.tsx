/** One happening as a line of the hand log. Kinds that are not known here draw nothing. */

import { ActionKind, type PotResult } from "@riverlog/client/v1/game_pb";
import type { Happening_Acted } from "@riverlog/client/v1/view_pb";
import type { ComponentChildren } from "preact";
import type { Told } from "../room/story";
import { whole, words } from "../words/language";
import { InlineCards } from "./Card";

export function StoryLine({ happening: { kind }, names }: Told) {
  const { story, streets, felt, table, recovery } = words();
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
      return by(kind.value.seat, story.left);
    case "dealt":
      return (
        <span class="line deal">
          <b>{table.hand(whole(Number(kind.value.handId.split("-").at(-1))))}</b>
          {story.blinds(nameOf(kind.value.smallBlindSeat), nameOf(kind.value.bigBlindSeat))}
        </span>
      );
    case "acted":
      return by(kind.value.seat, deedOf(kind.value));
    case "returned":
      return by(kind.value.seat, story.returned(whole(kind.value.amount)));
    case "board":
      return (
        <span class="line">
          <b>{streets[kind.value.street]}</b> <InlineCards cards={kind.value.cards} />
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
  const { felt, ranks, story } = words();
  const rake = pots.reduce((sum, pot) => sum + pot.rake, 0n);
  const potName = (index: number) => (index ? felt.sidePot(index) : felt.mainPot);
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
