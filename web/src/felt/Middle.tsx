/** The middle of the felt: pots, board and result. */

import type { PotResult } from "@riverlog/client/v1/game_pb";
import type { HandView } from "@riverlog/client/v1/view_pb";
import { brief, language, whole, words } from "../words/language";
import { Card } from "./Card";

const BOARD_PLACES = [0, 1, 2, 3, 4];
const MAX_LABELLED_POTS = 2;
const MAX_EXACT_POTS = 4;

interface Props {
  hand: HandView | undefined;
  best: ReadonlySet<string>;
  nameOf(seat: number): string;
}

export function Middle({ hand, best, nameOf }: Props) {
  const { felt } = words();
  return (
    <div class="middle">
      {hand && (
        <p class="pot">
          {felt.pot} <b>{whole(hand.totalPot)}</b>
        </p>
      )}
      <section class="board" aria-label={felt.board}>
        {BOARD_PLACES.map((place) => {
          const [card, second] = [hand?.board[place], hand?.secondBoard[place]];
          if (!hand?.runTwice || (card && card === second)) {
            return <Place key={card ?? place} card={card} best={best} />;
          }
          return (
            <span key={place} class="runs">
              <Place key={card ?? "first"} card={card} best={best} />
              <Place key={second ?? "second"} card={second} best={best} />
            </span>
          );
        })}
      </section>
      <div class="below" aria-live="polite">
        {hand?.over ? <Result hand={hand} nameOf={nameOf} /> : hand && <Pots pots={hand.pots} />}
      </div>
    </div>
  );
}

function Place({ card, best }: { card: string | undefined; best: ReadonlySet<string> }) {
  return card ? <Card card={card} best={best} /> : <span class="slot" />;
}

/** The main pot, or its half for each run. */
export function mainPots(hand: HandView | undefined): PotResult[] {
  const results = hand?.results ?? [];
  return results.filter(({ run }, index) => run !== results[index - 1]?.run);
}

/** Two lines must hold them. More pots lose their labels, and then their last digits. */
function Pots({ pots }: { pots: { amount: bigint }[] }) {
  const { felt } = words();
  if (pots.length < 2) return null;
  const many = pots.length > MAX_EXACT_POTS;
  const write = many
    ? new Intl.NumberFormat(language.value, { notation: "compact" }).format
    : brief;
  return (
    <ul class={`pots ${many ? "many" : ""}`}>
      {pots.map(({ amount }, index) => {
        const label = index ? felt.sidePot(index) : felt.mainPot;
        return (
          <li key={label} title={`${label}: ${whole(amount)}`}>
            <span class={pots.length > MAX_LABELLED_POTS ? "spoken" : ""}>{label}: </span>
            <b>{write(amount)}</b>
          </li>
        );
      })}
    </ul>
  );
}

/** The main pot's winners and hand. What each seat took from all pots is shown at the seat. */
function Result({ hand, nameOf }: { hand: HandView; nameOf(seat: number): string }) {
  const { ranks, felt, games } = words();
  if (hand.voided) return <p class="result">{felt.voided}</p>;
  const names = ({ winners }: PotResult) => winners.map(({ seat }) => nameOf(seat)).join(", ");
  const [main, second] = mainPots(hand);
  if (!main) return null;
  if (second) {
    return (
      <p class="result">
        {[main, second].map((pot) => (
          <bdi key={pot.run}>
            <b>{games.run(pot.run)}</b> {names(pot)}
          </bdi>
        ))}
      </p>
    );
  }
  const rank = main.winners[0]?.rank;
  return (
    <p class="result">
      {rank ? <b>{ranks[rank]}</b> : null}
      <bdi>{names(main)}</bdi>
    </p>
  );
}
