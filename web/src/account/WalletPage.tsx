import { type StatementEntry, TransactionKind, WalletService } from "@riverlog/client/v1/wallet_pb";
import { client, balance as fedBalance } from "../client";
import { paths } from "../route";
import { Change } from "../ui/Change";
import { Pending, useAnswer, usePages } from "../ui/loading";
import { moment, whole, words } from "../words/language";
import { RefillButton } from "./Refill";

export function WalletPage() {
  const { wallet: say, shell } = words();
  const fed = fedBalance.value;
  // After a restore a version can come again, with another amount.
  const version = `${fed?.version} ${fed?.available}`;
  // The player's feed is silent while only the WIN at tables changes, so the balance is read too.
  const balance = useAnswer(() => client.balance(), version).answer;
  const statement = usePages(async (pageToken) => {
    const { entries, nextPageToken } = await client
      .service(WalletService)
      .getStatement({ pageToken });
    return { items: entries, nextPageToken };
  }, version);
  return (
    <main class="page">
      <div class="page-head">
        <h1>{shell.wallet}</h1>
        <RefillButton />
      </div>
      <dl class="figures">
        <div class="panel">
          <dt>{say.available}</dt>
          <dd>
            {balance ? whole(balance.available) : "…"} <small>WIN</small>
          </dd>
        </div>
        <div class="panel">
          <dt>{say.atTables}</dt>
          <dd>
            {balance ? whole(balance.atTables) : "…"} <small>WIN</small>
          </dd>
        </div>
      </dl>
      <section class="panel">
        <div class="panel-head">
          <h2>{say.statement}</h2>
        </div>
        {statement.items ? <Statement entries={statement.items} /> : <Pending {...statement} />}
        {statement.more}
      </section>
    </main>
  );
}

function Statement({ entries }: { entries: StatementEntry[] }) {
  const { wallet: say, history } = words();
  if (!entries.length) return <p class="blank">{say.empty}</p>;
  return (
    <table class="list">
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
  );
}
