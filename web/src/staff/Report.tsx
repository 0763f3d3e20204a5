import type { DayReport, GetReportResponse } from "@riverlog/client/v1/reports_pb";
import { Chart } from "../ui/Chart";
import { Pending, useAnswer } from "../ui/loading";
import { amountOf } from "../ui/questions";
import { type Column, Facts, Figures, List, Panel } from "../ui/records";
import { save } from "../ui/save";
import { blinds, whole, words } from "../words/language";
import { cashier } from "./Payments";
import { Act } from "./parts";
import { reports, usePeriod } from "./period";

const DAY_MS = 86_400_000;
const SUMS = [
  "rake",
  "hands",
  "players",
  "deposits",
  "withdrawals",
  "grants",
  "rakeCollected",
  "owedToPlayers",
] as const;

const TOURNAMENT_SUMS = ["tournamentFees", "guarantees", "houseFunding"] as const;

export function Report() {
  const { bar, period, round } = usePeriod();
  const loading = useAnswer(() => reports.getReport({ period, csv: true }), String(round));
  return (
    <>
      {bar}
      {loading.answer ? (
        <Sums report={loading.answer} onDone={loading.reload} />
      ) : (
        <Pending {...loading} />
      )}
    </>
  );
}

function Sums({ report, onDone }: { report: GetReportResponse; onDone(): void }) {
  const { money: say, staff, lobby } = words();
  const { days } = report;
  const newestFirst = [...days].reverse();
  const stakes = newestFirst.flatMap(({ day, stakes }) =>
    stakes.map((stake) => ({ ...stake, day })),
  );
  const tools = (
    <>
      <button type="button" onClick={() => save([report.csv], "riverlog-report.csv")}>
        {staff.csv}
      </button>
      <Act
        label={say.collect}
        hint={`${say.rakeUncollected}: ${whole(report.rakeUncollected)} WIN. ${say.referenceHint}`}
        questions={{ amount: { label: say.amount }, reference: { label: say.reference } }}
        act={({ amount, reference, why }) =>
          cashier.collectRake({ amount: amountOf(amount), reference: reference.trim(), why })
        }
        onDone={onDone}
      />
    </>
  );
  return (
    <>
      <Figures
        figures={[...SUMS, "rakeUncollected" as const].map((sum) => [say[sum], whole(report[sum])])}
      />
      <Panel title={say.byDay} hint={say.daysIn(report.timeZone)} tools={tools}>
        {days.length > 0 && (
          <Chart
            kind="bars"
            label={say.rakeByDay}
            values={rakeOnEveryDay(days)}
            ends={[days[0]?.day ?? "", days.at(-1)?.day ?? ""]}
          />
        )}
        <List
          items={newestFirst}
          empty={staff.nothing}
          columns={[
            [say.day, ({ day }) => day, "figure"],
            ...SUMS.map(
              (sum): Column<DayReport> => [say[sum], (day) => whole(day[sum]), "end figure"],
            ),
          ]}
        />
      </Panel>
      <TournamentSums report={report} />
      <Panel title={say.byStake}>
        <List
          items={stakes}
          empty={staff.nothing}
          columns={[
            [say.day, ({ day }) => day, "figure"],
            [say.room, ({ roomId }) => roomId],
            [lobby.blinds, ({ stake }) => blinds(stake), "figure"],
            [say.hands, ({ hands }) => whole(hands), "end figure"],
            [say.players, ({ players }) => whole(players), "end figure"],
            [say.rake, ({ rake }) => whole(rake), "end figure"],
          ]}
        />
      </Panel>
    </>
  );
}

function TournamentSums({ report }: { report: GetReportResponse }) {
  const { plan: say, tournament, money, staff } = words();
  const sums = [...TOURNAMENT_SUMS, "inPrizePools", "houseBalance"] as const;
  return (
    <Panel title={tournament.title} hint={say.reportHint}>
      <Facts facts={sums.map((sum) => [say[sum], whole(report[sum])])} />
      <List
        items={report.days.filter((day) => TOURNAMENT_SUMS.some((sum) => day[sum])).reverse()}
        empty={staff.nothing}
        columns={[
          [money.day, ({ day }) => day, "figure"],
          ...TOURNAMENT_SUMS.map(
            (sum): Column<DayReport> => [say[sum], (day) => whole(day[sum]), "end figure"],
          ),
        ]}
      />
    </Panel>
  );
}

/** The report leaves out days on which no WIN moved, and the chart must not. */
function rakeOnEveryDay(days: DayReport[]): bigint[] {
  const placeOf = (report?: DayReport) =>
    (Date.parse(report?.day ?? "") - Date.parse(days[0]?.day ?? "")) / DAY_MS;
  const values = new Array<bigint>(placeOf(days.at(-1)) + 1).fill(0n);
  for (const day of days) values[placeOf(day)] = day.rake;
  return values;
}
