import { type Case, CaseStatus, IntegrityService, Signal } from "@riverlog/client/v1/integrity_pb";
import { isOperator } from "../account/roles";
import { client, player } from "../client";
import { paths } from "../route";
import { TaskButton } from "../ui/Form";
import { Pending, usePages } from "../ui/loading";
import { announce } from "../ui/Notices";
import { type Option, useFilter } from "../ui/questions";
import { Panel } from "../ui/records";
import { moment, whole, words } from "../words/language";
import { Act, Who } from "./parts";

const api = client.service(IntegrityService);
const SIGNALS = [Signal.CHIP_DUMPING, Signal.SOFT_PLAY, Signal.SQUEEZE, Signal.SHARED_ADDRESS];
const STATUSES = [
  CaseStatus.OPEN,
  CaseStatus.INVESTIGATING,
  CaseStatus.CLEARED,
  CaseStatus.CONFIRMED,
];

const statusOptions = () => STATUSES.map((each): Option => [each, words().cases.statuses[each]]);
const tenths = (figure: number) => whole(Math.round(figure * 10) / 10);

export function Cases() {
  const { cases: say, staff } = words();
  const any: Option = [0, staff.any];
  const { bar, asked, round, again } = useFilter(staff.show, {
    status: { label: staff.status, options: [...statusOptions(), any] },
    signal: {
      label: say.signal,
      options: [any, ...SIGNALS.map((each): Option => [each, say.signals[each]])],
    },
  });
  async function scan() {
    const { hands, signals } = await api.scanHands({});
    announce(say.scanned(whole(hands), whole(signals)));
    again();
  }
  return (
    <>
      {bar}
      <div class="tools">
        {isOperator(player.value) && <TaskButton task={scan}>{say.scan}</TaskButton>}
        <p class="hint">{say.lead}</p>
      </div>
      <Queue key={round} status={Number(asked.status)} signal={Number(asked.signal)} />
    </>
  );
}

function Queue({ status, signal }: { status: CaseStatus; signal: Signal }) {
  const pages = usePages(async (pageToken) => {
    const page = await api.listCases({ status, signal, pageToken });
    return { ...page, items: page.cases };
  });
  if (!pages.items) return <Pending {...pages} />;
  return (
    <>
      {!pages.items.length && <p class="blank panel">{words().staff.nothing}</p>}
      {pages.items.map((found) => (
        <Lead key={String(found.caseId)} found={found} onDone={pages.reload} />
      ))}
      {pages.more}
    </>
  );
}

function Lead({ found, onDone }: { found: Case; onDone(): void }) {
  const { cases: say, staff, table } = words();
  const { caseId, signal, first, second, times, chances, expected, score } = found;
  const setStatus = isOperator(player.value) && (
    <Act
      label={say.setStatus}
      about={`${first?.name}, ${second?.name}`}
      questions={{
        status: {
          label: staff.status,
          options: statusOptions().filter(([each]) => each !== found.status),
        },
      }}
      act={({ status, why }) => api.setCaseStatus({ caseId, status: Number(status), why })}
      onDone={onDone}
    />
  );
  return (
    <Panel title={`${caseId} · ${say.signals[signal]}`} tools={setStatus}>
      <p>
        <Who {...first} /> {signal === Signal.CHIP_DUMPING ? "→" : "+"} <Who {...second} />{" "}
        <span class="badge">{say.statuses[found.status]}</span>
      </p>
      <p>
        {signal === Signal.SHARED_ADDRESS
          ? say.together(whole(times))
          : say.evidence(whole(times), whole(chances), tenths(expected), tenths(score))}
      </p>
      <p class="tools">
        {found.handIds.map((handId) => (
          <a key={handId} href={paths.hand(handId)}>
            {table.hand(handId.split("-")[1] ?? "")}
          </a>
        ))}
      </p>
      {found.changes.map(({ timeMs, by, status, why }) => (
        <p key={String(timeMs)} class="hint">
          {moment(timeMs)} · <bdi>{by?.name || by?.playerId}</bdi> · {say.statuses[status]}:{" "}
          <bdi>{why}</bdi>
        </p>
      ))}
    </Panel>
  );
}
