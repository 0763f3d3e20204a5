/** Draws one `TableView`, live or replayed. The viewer's seat is at the bottom. */

import type { TableView } from "@riverlog/client/v1/view_pb";
import { lastActions, type Told } from "../room/story";
import { brief, whole, words } from "../words/language";
import { placeOf } from "./layout";
import { Middle, mainPots } from "./Middle";
import { Seat } from "./Seat";

interface Props {
  table: TableView;
  /** 0 for a spectator. */
  ownSeat: number;
  holeCards: ReadonlyMap<number, string[]>;
  story: Told[];
  /** Makes the free seats buttons. */
  onSit?: (seat: number) => void;
}

export function Felt({ table, ownSeat, holeCards, story, onSit }: Props) {
  const { felt } = words();
  const count = table.settings?.seats ?? 0;
  const seats = new Map(table.seats.map((seat) => [seat.seat, seat]));
  const results = table.hand?.results ?? [];
  const best = new Set(
    mainPots(table.hand).flatMap((pot) => pot.winners.flatMap(({ bestFive }) => bestFive)),
  );
  const winners = results.flatMap((pot) => pot.winners);
  const actions = lastActions(story);
  const nameOf = (number: number) => {
    const settled = story.findLast(({ happening }) => happening.kind.case === "settled");
    const seat = seats.get(number);
    return (seat?.dealtIn ? seat.name : settled?.names.get(number)) || felt.seat(number);
  };

  function place(number: number) {
    const seat = seats.get(number);
    if (!seat) return <FreeSeat number={number} onSit={onSit} />;
    const wins = seat.dealtIn ? winners.filter((winner) => winner.seat === number) : [];
    return (
      <>
        <Seat
          table={table}
          seat={seat}
          own={number === ownSeat}
          known={holeCards.get(number)}
          best={wins.length && best.size ? new Set(wins.flatMap(({ bestFive }) => bestFive)) : best}
          wins={wins}
          lastAction={actions.get(number)?.kind}
        />
        {seat.bet > 0n && <Bet amount={seat.bet} stake={table.settings?.stake ?? 1n} />}
      </>
    );
  }

  return (
    <div class="stage">
      <div class="felt">
        <div class="cloth" />
        <Middle hand={table.hand} best={best} nameOf={nameOf} />
        {Array.from({ length: count }, (_, index) => index + 1).map((number) => (
          <div key={number} class={placeOf((number - (ownSeat || 1) + count) % count, count)}>
            {place(number)}
          </div>
        ))}
      </div>
    </div>
  );
}

function FreeSeat({ number, onSit }: { number: number; onSit?: (seat: number) => void }) {
  const { felt } = words();
  if (!onSit) return <span class="free-seat">{felt.empty}</span>;
  return (
    <button
      type="button"
      class="free-seat"
      aria-label={felt.sitIn(number)}
      onClick={() => onSit(number)}
    >
      {felt.sitHere}
    </button>
  );
}

function Bet({ amount, stake }: { amount: bigint; stake: bigint }) {
  const size = amount <= stake ? "small" : amount < stake * 10n ? "medium" : "large";
  return (
    <span class={`bet ${size}`} title={whole(amount)}>
      {brief(amount)}
    </span>
  );
}
