/** The two ways to a seat that begin with a stake: a quick seat, and a new table. */

import { MinRaise } from "@riverlog/client/v1/game_pb";
import type { Room } from "@riverlog/client/v1/lobby_pb";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { clamp, usualBuyIn } from "../amounts";
import { client } from "../client";
import { go, paths } from "../route";
import { BuyInForm } from "../table/BuyInForm";
import { Dialog } from "../ui/Dialog";
import { AmountField, CheckField, isWithin, TextField } from "../ui/fields";
import { words } from "../words/language";
import { NO_OPTIONS, OptionFields, optionsFor } from "./OptionFields";

type Options = ReturnType<typeof optionsFor>;

const SEAT_COUNTS = [2, 3, 4, 5, 6, 7, 8, 9];
const MAX_NAME_LENGTH = 40;

interface Props {
  room: Room;
  onClose(): void;
}

export async function quickSeat(
  { roomId }: Room,
  stake: bigint,
  buyIn: bigint,
  options?: Options,
): Promise<void> {
  const table = await client.quickSeat(roomId, buyIn, { stake, options });
  go(paths.table(table.id));
}

export function QuickSeatDialog({ room, onClose }: Props) {
  const { lobby: say, table } = words();
  return (
    <Dialog title={`${say.quickSeat} · ${room.name}`} onClose={onClose}>
      <StakeForm
        room={room}
        submit={table.sitDown}
        onSubmit={(stake, buyIn, options) => quickSeat(room, stake, buyIn, options)}
      />
    </Dialog>
  );
}

export function CreateTableDialog({ room, onClose }: Props) {
  const { lobby: say } = words();
  const [terms, setTerms] = useState({
    name: "",
    seats: 6,
    minRaise: MinRaise.DOUBLE,
    private: false,
    newcomersWait: false,
  });
  const set = (change: Partial<typeof terms>) => setTerms((before) => ({ ...before, ...change }));
  async function create(stake: bigint, buyIn: bigint, options: Options) {
    const named = { ...terms, options, name: terms.name.trim() };
    const table = await client.createTable(room.roomId, stake, buyIn, named);
    go(paths.table(table.id, table.invitationCode));
  }
  return (
    <Dialog title={`${say.createTable} · ${room.name}`} onClose={onClose}>
      <StakeForm room={room} submit={say.create} onSubmit={create}>
        <TextField
          label={say.tableName}
          value={terms.name}
          maxLength={MAX_NAME_LENGTH}
          onChange={(name) => set({ name })}
        />
        <div class="pair">
          <label class="field">
            <span>{say.seats}</span>
            <select
              value={terms.seats}
              onChange={(e) => set({ seats: Number(e.currentTarget.value) })}
            >
              {SEAT_COUNTS.map((seats) => (
                <option key={seats} value={seats}>
                  {seats}
                </option>
              ))}
            </select>
          </label>
          <label class="field">
            <span>{say.minRaise}</span>
            <select
              value={terms.minRaise}
              onChange={(e) => set({ minRaise: Number(e.currentTarget.value) })}
            >
              <option value={MinRaise.DOUBLE}>{say.double}</option>
              <option value={MinRaise.STANDARD}>{say.standard}</option>
            </select>
          </label>
        </div>
        <CheckField
          label={say.private}
          checked={terms.private}
          onChange={(on) => set({ private: on })}
        />
        <CheckField
          label={say.newcomersWait}
          checked={terms.newcomersWait}
          onChange={(on) => set({ newcomersWait: on })}
        />
      </StakeForm>
    </Dialog>
  );
}

interface FormProps {
  room: Room;
  submit: string;
  onSubmit(stake: bigint, buyIn: bigint, options: Options): Promise<void>;
  children?: ComponentChildren;
}

function StakeForm({ room, submit, onSubmit, children }: FormProps) {
  const { lobby: say, table } = words();
  const [typed, setTyped] = useState<bigint | undefined>(room.minStake);
  const stakes = { min: room.minStake, max: room.maxStake };
  const stake = clamp(typed ?? 0n, stakes.min, stakes.max);
  const odd = stake % 2n === 1n;
  const [chosen, choose] = useState(NO_OPTIONS);
  const options = optionsFor(chosen, stake);
  return (
    <BuyInForm
      label={table.buyIn}
      submit={submit}
      range={{ min: stake * BigInt(room.minBuyInStakes), max: stake * BigInt(room.maxBuyInStakes) }}
      stake={stake}
      suggested={usualBuyIn(stake)}
      ready={isWithin(typed, stakes) && !odd && options !== undefined}
      onSubmit={(buyIn) => onSubmit(stake, buyIn, options)}
    >
      {children}
      <AmountField
        label={say.stake}
        value={typed}
        range={stakes}
        step={room.minStake}
        onChange={setTyped}
      />
      {odd && <p class="problem">{say.evenStake}</p>}
      <OptionFields
        room={room}
        stake={stake}
        chosen={chosen}
        onChange={(change) => choose((before) => ({ ...before, ...change }))}
      />
    </BuyInForm>
  );
}
