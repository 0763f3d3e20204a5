import { type GetResultsResponse, ReportService } from "@riverlog/client/v1/reports_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { paths } from "../route";
import { Change } from "../ui/Change";
import { Chart } from "../ui/Chart";
import { Pending, useAnswer } from "../ui/loading";
import { Figures, Panel } from "../ui/records";
import { Tabs } from "../ui/Tabs";
import { duration, moment, percent, whole, words } from "../words/language";

const DAY_MS = 86_400_000;

export function ResultsPage() {
  const { results: say } = words();
  const [days, setDays] = useState("0");
  const spans = [1, 7, 30].map((each): [string, string] => [String(each), duration(each * 1_440)]);
  return (
    <main class="page">
      <h1>{say.title}</h1>
      <Tabs options={[["0", say.all], ...spans]} chosen={days} onChoose={setDays} />
      <Results days={Number(days)} />
    </main>
  );
}

function Results({ days }: { days: number }) {
  const { tournament } = words();
  const loading = useAnswer(() => {
    const fromMs = days ? BigInt(Math.round(client.serverNowMs()) - days * DAY_MS) : 0n;
    return client.service(ReportService).getResults({ filter: { fromMs } });
  }, String(days));
  if (!loading.answer) return <Pending {...loading} />;
  const { tournamentEntries, tournamentCosts, tournamentPrizes } = loading.answer;
  const cash = <CashResults results={loading.answer} days={days} />;
  if (!tournamentEntries && !tournamentPrizes) return cash;
  return (
    <>
      <h2>
        <a href={paths.tournaments("yours")}>{tournament.title}</a>
      </h2>
      <Figures
        figures={[
          [words().results.net, <Change key="net" amount={tournamentPrizes - tournamentCosts} />],
          [tournament.entries, whole(tournamentEntries)],
          [tournament.costsPaid, whole(tournamentCosts)],
          [tournament.prizes, whole(tournamentPrizes)],
        ]}
      />
      <h2>{tournament.cashTables}</h2>
      {cash}
    </>
  );
}

function CashResults({ results, days }: { results: GetResultsResponse; days: number }) {
  const { results: say, history } = words();
  const { hands, net, rake, vpipHands, pfrHands, points } = results;
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return <p class="blank panel">{days ? history.noneFound : history.none}</p>;
  const share = (part: bigint) => percent(Math.round((100 * Number(part)) / Number(hands)) * 100);
  return (
    <>
      <Figures
        figures={[
          [say.net, <Change key="net" amount={net} />],
          [say.hands, whole(hands)],
          [say.vpip, share(vpipHands)],
          [say.pfr, share(pfrHands)],
          [say.rake, whole(rake)],
        ]}
      />
      <Panel title={say.net}>
        <Chart
          kind="line"
          label={say.graph}
          values={[0n, ...points.map((point) => point.net)]}
          ends={[moment(first.timeMs), moment(last.timeMs)]}
        />
        <p class="hint">{say.terms}</p>
      </Panel>
    </>
  );
}
