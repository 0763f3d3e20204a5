/** A table's game and options, as far as the room allows them. */

import { Game, type TableOptions } from "@riverlog/client/v1/game_pb";
import type { Room } from "@riverlog/client/v1/lobby_pb";
import { AmountField, CheckField, isWithin } from "../ui/fields";
import { Input } from "../ui/questions";
import { words } from "../words/language";

const MAX_ANTE_STAKES = 5n;

export interface Chosen {
  game: Game;
  antes: "" | "everybody" | "bigBlind";
  /** Null until the player changes it, and undefined while the text is not a number. */
  ante: bigint | null | undefined;
  straddle: boolean;
  runTwice: boolean;
}

export const NO_OPTIONS: Chosen = {
  game: Game.HOLDEM,
  antes: "",
  ante: null,
  straddle: false,
  runTwice: false,
};

const anteRange = (stake: bigint) => ({ min: 1n, max: MAX_ANTE_STAKES * stake });

function anteOf({ antes, ante }: Chosen, stake: bigint): bigint | undefined {
  if (ante !== null) return ante;
  return antes === "bigBlind" ? stake : (stake + 9n) / 10n;
}

/** Undefined while the ante is not one that the stake allows. */
export function optionsFor(
  chosen: Chosen,
  stake: bigint,
): Partial<Omit<TableOptions, "$typeName">> | undefined {
  const { game, antes, straddle, runTwice } = chosen;
  if (!antes) return { game, straddle, runTwice };
  const ante = anteOf(chosen, stake);
  if (!isWithin(ante, anteRange(stake))) return undefined;
  return { game, straddle, runTwice, ante, bigBlindAnte: antes === "bigBlind" };
}

interface Props {
  room: Room;
  stake: bigint;
  chosen: Chosen;
  onChange(change: Partial<Chosen>): void;
}

export function OptionFields({ room, stake, chosen, onChange }: Props) {
  const { games: say } = words();
  const allows = (option: string) => !room.forbiddenOptions.includes(option);
  return (
    <>
      {allows("omaha") && (
        <Input
          label={say.game}
          options={[Game.HOLDEM, Game.OMAHA].map((game) => [game, say.names[game]])}
          value={String(chosen.game)}
          onChange={(game) => onChange({ game: Number(game) })}
        />
      )}
      {allows("ante") && (
        <Input
          label={say.anteKind}
          optional
          options={[
            ["", say.noAnte],
            ["everybody", say.everybody],
            ["bigBlind", say.bigBlind],
          ]}
          value={chosen.antes}
          onChange={(antes) => onChange({ antes: antes as Chosen["antes"], ante: null })}
        />
      )}
      {chosen.antes && (
        <AmountField
          label={say.anteAmount}
          value={anteOf(chosen, stake)}
          range={anteRange(stake)}
          step={(stake + 9n) / 10n}
          onChange={(ante) => onChange({ ante })}
        />
      )}
      {allows("straddle") && (
        <CheckField
          label={say.allowStraddle}
          checked={chosen.straddle}
          onChange={(straddle) => onChange({ straddle })}
        />
      )}
      {allows("run_twice") && (
        <CheckField
          label={say.allowRunTwice}
          checked={chosen.runTwice}
          onChange={(runTwice) => onChange({ runTwice })}
        />
      )}
    </>
  );
}
