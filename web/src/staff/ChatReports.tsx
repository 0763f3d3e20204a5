import type { ChatReport } from "@riverlog/client/v1/support_pb";
import { useState } from "preact/hooks";
import { Pending, usePages } from "../ui/loading";
import { Panel } from "../ui/records";
import { Tabs } from "../ui/Tabs";
import { moment, words } from "../words/language";
import { MuteButton } from "./PlayerPage";
import { Act, support, Who } from "./parts";

export function ChatReports() {
  const { support: say } = words();
  const [shown, show] = useState("open");
  return (
    <>
      <Tabs
        options={[
          ["open", say.open],
          ["closed", say.closed],
        ]}
        chosen={shown}
        onChoose={show}
      />
      <Queue key={shown} closed={shown === "closed"} />
    </>
  );
}

function Queue({ closed }: { closed: boolean }) {
  const pages = usePages(async (pageToken) => {
    const page = await support.listChatReports({ closed, pageToken });
    return { ...page, items: page.reports };
  });
  if (!pages.items) return <Pending {...pages} />;
  return (
    <>
      {!pages.items.length && <p class="blank panel">{words().staff.nothing}</p>}
      {pages.items.map((report) => (
        <Reported key={String(report.reportId)} report={report} onDone={pages.reload} />
      ))}
      {pages.more}
    </>
  );
}

function Reported({ report, onDone }: { report: ChatReport; onDone(): void }) {
  const { support: say } = words();
  const { reportId, lines, reportedLine, outcome } = report;
  const { playerId = "", name } = lines[reportedLine] ?? {};
  const tools = !outcome && (
    <>
      <MuteButton playerId={playerId} about={name} onDone={onDone} />
      <Act
        label={say.close}
        about={name}
        act={({ why }) => support.closeChatReport({ reportId, why })}
        onDone={onDone}
      />
    </>
  );
  return (
    <Panel title={moment(report.timeMs)} tools={tools}>
      <p>
        {say.reportedBy} <Who {...report.reporter} />
        {report.why && ": "}
        <bdi>{report.why}</bdi>
      </p>
      <div class="excerpt">
        {lines.map((line, at) => (
          <p key={at} class={at === reportedLine ? "line reported" : "line"}>
            <Who {...line} /> <bdi>{line.text}</bdi>
          </p>
        ))}
      </div>
      {outcome && (
        <p>
          {say.outcome}: <bdi>{outcome}</bdi>
        </p>
      )}
    </Panel>
  );
}
