/** One player's `Play` stream: it hands each part of a frame to its table, command or feed. */

import { create } from "@bufbuild/protobuf";
import { Broadcast } from "../broadcast.js";
import type { Session } from "../calls/session.js";
import type { Witness } from "../fairness/witness.js";
import type { Reminder } from "../gen/riverlog/v1/care_pb.js";
import type { Place } from "../gen/riverlog/v1/lobby_pb.js";
import type { Maintenance } from "../gen/riverlog/v1/maintenance_pb.js";
import {
  type PlayerUpdate,
  PlayerUpdateSchema,
  type PlayResponse,
} from "../gen/riverlog/v1/table_pb.js";
import type { Entry } from "../gen/riverlog/v1/tournament_pb.js";
import type { Balance } from "../gen/riverlog/v1/wallet_pb.js";
import type { Refusal } from "../refusal.js";
import type { Shelf } from "../shelf.js";
import { Store } from "../store.js";
import { Table } from "../table/table.js";
import { Watch } from "../table/watch.js";
import type { ServerClock } from "./clock.js";
import { Connection } from "./connection.js";
import { Outbox } from "./outbox.js";

const MAX_UNREAD_CHANGES = 256;

export interface StreamState {
  readonly connection: "connecting" | "online" | "offline";
  /** Why the connection is offline, if the server refuses it, as for a suspended account. */
  readonly refusal: Refusal | undefined;
  /** Absent until the server has sent it, like `places`. */
  readonly balance: Balance | undefined;
  /** Where the player sits, is offered a seat, or waits. */
  readonly places: readonly Place[] | undefined;
  /** There while maintenance is announced or under way. */
  readonly maintenance: Maintenance | undefined;
  /** The latest of the reminders that the player asked for. */
  readonly reminder: Reminder | undefined;
  /** The latest news of one of the player's tournament entries. */
  readonly entry: Entry | undefined;
  /** The watched tables by id, from the moment that `watch` is called. */
  readonly tables: ReadonlyMap<string, Table>;
}

/** @internal */
export const NO_STREAM: StreamState = {
  connection: "offline",
  refusal: undefined,
  balance: undefined,
  places: undefined,
  maintenance: undefined,
  reminder: undefined,
  entry: undefined,
  tables: new Map(),
};

/** @internal */
export interface StreamParts {
  url: string;
  playerId: string;
  session: Session;
  clock: ServerClock;
  witness: Witness;
  shelf: Shelf;
  tabShelf: Shelf;
  patienceMs: number;
  sendSeeds: boolean;
}

/** @internal */
export class PlayStream {
  readonly store = new Store<StreamState>({ ...NO_STREAM, connection: "connecting" });
  private readonly watches = new Map<string, Watch>();
  private readonly changes = new Broadcast<PlayerUpdate>(MAX_UNREAD_CHANGES, () => this.latest());
  private readonly connection: Connection;
  private readonly outbox: Outbox;

  constructor(readonly parts: StreamParts) {
    const { url, session, clock, patienceMs } = parts;
    this.outbox = new Outbox(
      (value) => this.connection.send({ case: "command", value }),
      patienceMs,
    );
    this.connection = new Connection(url, session, clock, {
      opened: () => {
        for (const watch of this.watches.values()) watch.ask();
        this.outbox.sendAllAgain();
        this.store.set({ connection: "online", refusal: undefined });
      },
      received: (frame) => this.take(frame),
      refused: (refusal) => {
        this.outbox.refuseAll(refusal);
        for (const watch of [...this.watches.values()]) watch.end(refusal, false);
        const known = this.store.state.refusal;
        if (known?.reason !== refusal.reason) this.store.set({ refusal });
      },
      dropped: () => {
        for (const watch of this.watches.values()) watch.breakOff();
        this.store.set({ connection: "offline" });
      },
    });
  }

  watch(tableId: string, invitationCode: string): Table {
    const known = this.store.state.tables.get(tableId);
    if (known) {
      this.watches.get(tableId)?.useCode(invitationCode);
      return known;
    }
    const table = new Table(this.startWatch(tableId, invitationCode));
    this.store.set({ tables: new Map(this.store.state.tables).set(tableId, table) });
    return table;
  }

  feed(): AsyncGenerator<PlayerUpdate, void> {
    return this.changes.read(() => this.latest());
  }

  /** Calls `listener` at each later piece of news of an entry, until told to stop. */
  onEntry(listener: () => void): () => void {
    let known = this.store.state.entry;
    return this.store.subscribe(({ entry }) => {
      if (entry !== known) listener();
      known = entry;
    });
  }

  /** Another tab has written to the storage. */
  reload(): void {
    for (const watch of this.watches.values()) watch.showChoice();
  }

  /** Readers get the refusal too, unless the end is one that the user asked for. */
  end(refusal: Refusal, quietly: boolean): void {
    this.connection.close();
    this.outbox.end(refusal);
    for (const watch of [...this.watches.values()]) watch.end(refusal, quietly, true);
    this.changes.end(quietly ? undefined : refusal);
  }

  private startWatch(tableId: string, invitationCode: string): Watch {
    const { connection, outbox } = this;
    const watch = new Watch(tableId, invitationCode, {
      ...this.parts,
      outbox,
      send: (request) => connection.send(request),
      ended: () => this.remove(tableId, watch.next?.id),
    });
    this.watches.set(tableId, watch);
    watch.ask();
    return watch;
  }

  /** The new watch is asked for afresh, as the gateway's own may have sent its picture already. */
  private move(fromTableId: string, toTableId: string): void {
    const [from, known] = [this.watches.get(fromTableId), this.watches.get(toTableId)];
    if (from) {
      const to = known ?? this.startWatch(toTableId, from.invitationCode);
      to.moves.comeFrom(from.moves, this.store.state.places);
      from.handOver(to);
    } else if (!known) {
      this.connection.send({ case: "unwatch", value: toTableId });
    }
  }

  private take(frame: PlayResponse): void {
    for (const update of frame.updates) this.watches.get(update.tableId)?.take(update);
    for (const line of frame.chat) this.watches.get(line.tableId)?.hear(line);
    for (const result of frame.results) this.outbox.answer(result);
    for (const { tableId, error, movedToTableId } of frame.watchesEnded) {
      if (movedToTableId) this.move(tableId, movedToTableId);
      else if (error) this.watches.get(tableId)?.cutOff(error);
    }
    for (const change of frame.playerUpdates) {
      const { balance, places, maintenance, reminder, entry } = this.store.state;
      const announced = change.maintenance ?? maintenance;
      this.store.set({
        balance: change.balance ?? balance,
        places: change.places?.places ?? places,
        maintenance: announced?.startsMs ? announced : undefined,
        reminder: change.reminder ?? reminder,
        entry: change.entry ?? entry,
      });
      this.changes.put(change);
    }
    for (const { id, moves } of [...this.watches.values()]) {
      const destination = moves.destination(this.store.state.places);
      if (destination) this.move(id, destination);
    }
  }

  private latest(): PlayerUpdate[] {
    const { balance, places, maintenance = {} } = this.store.state;
    if (!balance && !places) return [];
    const seats = places && { places: [...places] };
    return [create(PlayerUpdateSchema, { balance, places: seats, maintenance })];
  }

  private remove(tableId: string, movedToTableId?: string): void {
    const tables = new Map(this.store.state.tables);
    const table = tables.get(tableId);
    if (table && movedToTableId && !tables.has(movedToTableId)) tables.set(movedToTableId, table);
    tables.delete(tableId);
    this.watches.delete(tableId);
    this.store.set({ tables });
  }
}
