import { ActionKind, type PotWinner } from "@riverlog/client/v1/game_pb";
import { SeatStatus, type SeatView, type TableView } from "@riverlog/client/v1/view_pb";
import { brief, whole, words } from "../words/language";
import { Card } from "./Card";
import { TurnClock } from "./TurnClock";

interface Props {
  table: TableView;
  seat: SeatView;
  own: boolean;
  /** Hole cards that the viewer knows, shown to the table or not. */
  known: string[] | undefined;
  best: ReadonlySet<string>;
  wins: PotWinner[];
  lastAction: ActionKind | undefined;
}

export function Seat({ table, seat, own, known, best, wins, lastAction }: Props) {
  const { felt, hosting } = words();
  const { hand } = table;
  const name = seat.name || felt.seat(seat.seat);
  const turn = hand?.turn?.seat === seat.seat ? hand.turn : undefined;
  const cards = seat.shownCards.length ? seat.shownCards : seat.dealtIn ? known : undefined;
  const inHand = seat.dealtIn && !seat.folded;
  const won = wins.reduce((sum, { amount }) => sum + amount, 0n);
  const idle = seat.dealtIn
    ? seat.folded
    : hand !== undefined || seat.status !== SeatStatus.PLAYING;
  const looks = { own, idle, acting: turn, winner: wins.length, shown: seat.shownCards.length };
  const count = hand?.holeCardCount || 2;
  const star = table.hosting
    ? { id: table.hosting.hostId, label: hosting.host }
    : { id: table.creatorId, label: felt.host };
  const classes = Object.entries(looks).flatMap(([look, applies]) => (applies ? [look] : []));
  return (
    <section class={`seat ${classes.join(" ")}`} aria-label={felt.seat(seat.seat)}>
      <div class={`hole ${count > 2 ? "narrow" : ""}`} key={hand?.handId}>
        {cards?.length
          ? cards.map((card) => <Card key={card} card={card} best={best} />)
          : inHand && Array.from({ length: count }, (_, place) => <Card key={place} />)}
      </div>
      <div class="plate">
        <span class="avatar" aria-hidden="true" style={{ "--hue": hueOf(seat.playerId) }}>
          {[...name][0]}
        </span>
        <span class="who">
          {seat.bot && <span class="badge bot">{felt.bot}</span>}
          {!seat.bot && seat.playerId === star.id && (
            <span class="badge host" role="img" aria-label={star.label} title={star.label}>
              ★
            </span>
          )}
          <bdi class="name" title={name}>
            {name}
          </bdi>
        </span>
        <span class="stack" title={whole(seat.stack)}>
          {brief(seat.stack)}
          {seat.incoming > 0n && (
            <small title={`+${whole(seat.incoming)}`}> +{brief(seat.incoming)}</small>
          )}
        </span>
        {seat.dealtIn && hand?.buttonSeat === seat.seat && (
          <span class="dealer" role="img" aria-label={felt.button} title={felt.button}>
            D
          </span>
        )}
        {turn ? (
          <TurnClock turn={turn} turnMs={table.settings?.timing?.turnMs ?? 1} />
        ) : (
          <Tag seat={seat} won={won} lastAction={lastAction} over={hand?.over ?? true} />
        )}
      </div>
    </section>
  );
}

function Tag(props: { seat: SeatView; won: bigint; lastAction?: ActionKind; over: boolean }) {
  const { seat, won, lastAction, over } = props;
  const { felt, actions } = words();
  const status = felt.statuses[seat.status];
  if (won) return <span class="tag won">+{brief(won)}</span>;
  if (seat.allIn) return <span class="tag all-in">{actions[ActionKind.ALL_IN]}</span>;
  // Sitting out starts with the next hand.
  const playsOn = seat.status === SeatStatus.SITTING_OUT && seat.dealtIn && !seat.folded && !over;
  if (status && !playsOn) {
    return (
      <span class="tag" title={felt.waitReasons[seat.waitReason] || undefined}>
        {status}
      </span>
    );
  }
  const action = lastAction ?? (seat.folded && !over ? ActionKind.FOLD : undefined);
  if (!action) return null;
  return <span class={`tag did-${ActionKind[action]?.toLowerCase()}`}>{actions[action]}</span>;
}

function hueOf(playerId: string): number {
  return [...playerId].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0)) % 360, 0);
}
