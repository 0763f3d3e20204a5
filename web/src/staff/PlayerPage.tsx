/** All that support needs about one player. */

import { AdminService } from "@riverlog/client/v1/admin_pb";
import type { PlayerListing } from "@riverlog/client/v1/support_pb";
import { WalletService } from "@riverlog/client/v1/wallet_pb";
import { isOperator } from "../account/roles";
import { Statement } from "../account/WalletPage";
import { Limits } from "../care/Limits";
import { client, player } from "../client";
import { keepQuery, NO_QUERY } from "../history/query";
import { paths } from "../route";
import { Pending, useAnswer, usePages } from "../ui/loading";
import { AskButton, lengths } from "../ui/questions";
import { Figures, List, Panel } from "../ui/records";
import { blindsOf, moment, tableName, whole, words } from "../words/language";
import { actionColumns } from "./Log";
import { PaymentButtons } from "./Payments";
import { Standing } from "./Players";
import { Act, Secret, support, Who } from "./parts";

const admin = client.service(AdminService);
const DAY = 1_440;

export function PlayerPage({ playerId }: { playerId: string }) {
  const { support: say, staff, wallet, history, lobby } = words();
  const loading = useAnswer(() => support.getPlayer({ playerId }));
  if (!loading.answer?.player) return <Pending {...loading} />;
  const { player: listing, balance, places, notes, actions } = loading.answer;
  const addNote = (
    <AskButton
      label={say.addNote}
      hint={say.noteHint}
      questions={{ text: { label: say.note } }}
      act={async ({ text }) => void (await support.addNote({ playerId, text }))}
      onDone={loading.reload}
    />
  );
  return (
    <>
      <div>
        <h1>
          <bdi>{listing.account?.profile?.name || playerId}</bdi>
        </h1>
        <p class="hint">
          {history.playerId}: {playerId} · {say.created}: {moment(listing.createdMs)}
        </p>
        <Standing listing={listing} />
      </div>
      <Tools playerId={playerId} listing={listing} onDone={loading.reload} />
      <Figures
        figures={[
          [wallet.available, whole(balance?.available ?? 0n)],
          [wallet.atTables, whole(balance?.atTables ?? 0n)],
        ]}
      />
      <Panel title={say.seats}>
        <List
          items={places?.places ?? []}
          empty={staff.nothing}
          columns={[
            [
              say.table,
              ({ table }) => (
                <a href={paths.table(table?.tableId ?? "")}>
                  <bdi>{tableName(table?.settings) || table?.tableId}</bdi>
                </a>
              ),
            ],
            [lobby.blinds, ({ table }) => blindsOf(table?.settings), "figure"],
            [say.seat, ({ seat }) => seat || "–", "end figure"],
          ]}
        />
      </Panel>
      <Limits key={String(balance?.version)} playerId={playerId} />
      <Panel title={say.notes} tools={addNote}>
        <List
          items={notes}
          empty={staff.nothing}
          columns={[
            [staff.when, ({ timeMs }) => moment(timeMs)],
            [staff.who, ({ operator }) => <Who name={operator?.name || operator?.playerId} />],
            [say.note, ({ why }) => <bdi>{why}</bdi>],
          ]}
        />
      </Panel>
      <Panel title={say.acts}>
        <List items={actions} empty={staff.nothing} columns={actionColumns()} />
      </Panel>
      <Entries key={`entries ${balance?.version}`} playerId={playerId} />
    </>
  );
}

function Tools({
  playerId,
  listing,
  onDone,
}: {
  playerId: string;
  listing: PlayerListing;
  onDone(): void;
}) {
  const { support: say, account, shell } = words();
  const profile = listing.account?.profile;
  const common = { about: profile?.name, onDone };
  async function reset({ why }: { why: string }) {
    const { code, expiresMs } = await support.issueResetCode({ playerId, why });
    return new Secret(code, expiresMs);
  }
  return (
    <div class="tools">
      <a class="button" href={paths.hands} onClick={() => keepQuery({ ...NO_QUERY, playerId })}>
        {shell.hands}
      </a>
      {isOperator(player.value) && <PaymentButtons playerId={playerId} {...common} />}
      <Act
        label={say.rename}
        questions={{ name: { label: account.name } }}
        act={(answers) => support.renamePlayer({ playerId, ...answers })}
        {...common}
      />
      {!profile?.guest && !listing.account?.outside && (
        <Act label={say.reset} hint={say.resetHint} act={reset} {...common} />
      )}
      {listing.mutedUntilMs > 0n ? (
        <Act
          label={say.unmute}
          act={({ why }) => support.muteChat({ playerId, why })}
          {...common}
        />
      ) : (
        <MuteButton playerId={playerId} {...common} />
      )}
      {listing.suspended ? (
        <Act
          key="reinstate"
          label={say.reinstate}
          act={({ why }) => admin.setSuspended({ playerId, why })}
          {...common}
        />
      ) : (
        <Act
          key="suspend"
          label={say.suspend}
          questions={{ until: { label: say.until, type: "datetime-local", optional: true } }}
          act={({ until, why }) =>
            admin.setSuspended({
              playerId,
              why,
              suspended: true,
              untilMs: until ? BigInt(Date.parse(until)) : 0n,
            })
          }
          {...common}
        />
      )}
    </div>
  );
}

export function MuteButton({
  playerId,
  ...rest
}: {
  playerId: string;
  about?: string;
  onDone(): void;
}) {
  const { support: say, staff } = words();
  return (
    <Act
      label={say.mute}
      questions={{
        minutes: { label: staff.length, options: lengths(60, DAY, 7 * DAY, 30 * DAY, 365 * DAY) },
      }}
      act={({ minutes, why }) => support.muteChat({ playerId, minutes: Number(minutes), why })}
      {...rest}
    />
  );
}

function Entries({ playerId }: { playerId: string }) {
  const pages = usePages(async (pageToken) => {
    const page = await client.service(WalletService).getStatement({ playerId, pageToken });
    return { ...page, items: page.entries };
  });
  return (
    <Panel title={words().wallet.statement}>
      {pages.items ? <Statement entries={pages.items} /> : <Pending {...pages} />}
      {pages.more}
    </Panel>
  );
}
