import { type StatementEntry, TransactionKind } from "@riverlog/client/v1/wallet_pb";
import { player } from "../client";
import { paths } from "../route";
import { Change } from "../ui/Change";
import { TaskButton } from "../ui/Form";
import { KeptPlace } from "../ui/KeptPlace";
import { Pending } from "../ui/loading";
import { moment, whole, words } from "../words/language";
import { useLedger } from "./ledger";
import { RefillButton } from "./Refill";
import { isStaff } from "./roles";

const OF_TOURNAMENTS = [
  TransactionKind.ENTRY_TAKEN,
  TransactionKind.PRIZE,
  TransactionKind.FEE_REFUND,
];

export function WalletPage() {
  const { wallet: say, shell } = words();
  const { balance, statement, refusal, retry, readMore } = useLedger();
  return (
    <main class="page">
      <div class="page-head">
        <h1>{shell.wallet}</h1>
        {!isStaff(player.value) && <RefillButton />}
      </div>
      <dl class="figures">
        {(["available", "atTables"] as const).map((part) => (
          <div key={part} class="panel">
            <dt>{say[part]}</dt>
            <dd>
              {balance ? whole(balance[part]) : "…"} <small>WIN</small>
            </dd>
          </div>
        ))}
      </dl>
      <section class="panel">
        <div class="panel-head">
          <h2>{say.statement}</h2>
          <small role="status">{statement && refusal && say.stale}</small>
        </div>
        {statement ? (
          <Statement entries={statement.entries} />
        ) : (
          <Pending {...{ refusal, retry }} />
        )}
        {statement?.nextPageToken && (
          <TaskButton class="more" task={readMore}>
            {shell.more}
          </TaskButton>
        )}
      </section>
    </main>
  );
}

export function Statement({ entries }: { entries: StatementEntry[] }) {
  const { wallet: say, history, tournament } = words();
  if (!entries.length) return <p class="blank">{say.empty}</p>;
  return (
    <KeptPlace>
      <table class="list statement">
        <thead>
          <tr>
            <th>{say.what}</th>
            <th class="end">{say.available}</th>
            <th class="end">{say.atTables}</th>
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => (
            <tr key={String(entry.transactionId)}>
              <th scope="row">
                {say.kinds[entry.kind] ?? say.kinds[TransactionKind.UNSPECIFIED]}{" "}
                {entry.kind === TransactionKind.SETTLEMENT && (
                  <a href={paths.hand(entry.reference)}>{history.replay}</a>
                )}
                {OF_TOURNAMENTS.includes(entry.kind) && (
                  <a href={paths.tournament(entry.tableId)}>{tournament.look}</a>
                )}
                <small class="block">{moment(entry.timeMs)}</small>
              </th>
              <td class="end figure">
                <Change amount={entry.availableChange} />
              </td>
              <td class="end figure">
                <Change amount={entry.atTablesChange} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </KeptPlace>
  );
}
