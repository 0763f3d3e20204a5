import { MaintenanceService } from "@riverlog/client/v1/maintenance_pb";
import { useEffect } from "preact/hooks";
import { MaintenanceText } from "../Banners";
import { client } from "../client";
import { Pending, useAnswer } from "../ui/loading";
import { lengths } from "../ui/questions";
import { Figures, Panel } from "../ui/records";
import { whole, words } from "../words/language";
import { Act } from "./parts";

const api = client.service(MaintenanceService);
/** Counting asks every open table, so it waits for the last answer first. */
const RECOUNT_MS = 5_000;

export function Maintenance() {
  const { maintenance: say, staff } = words();
  const plan = useAnswer(() => api.getMaintenance({}));
  if (!plan.answer) return <Pending {...plan} />;
  const planned = plan.answer.maintenance?.startsMs ? plan.answer.maintenance : undefined;
  const tools = (
    <>
      <Act
        label={say.start}
        hint={say.hint}
        questions={{
          notice: { label: say.notice, options: [...lengths(15, 5, 60, 1_440), [0, say.atOnce]] },
          expected: {
            label: say.expected,
            options: [[0, say.unknown], ...lengths(15, 30, 60, 120)],
          },
          message: { label: say.message, optional: true },
        }}
        act={({ notice, expected, ...rest }) =>
          api.startMaintenance({
            noticeS: 60 * Number(notice),
            expectedS: 60 * Number(expected),
            ...rest,
          })
        }
        onDone={plan.reload}
      />
      {planned && (
        <Act label={say.end} act={({ why }) => api.endMaintenance({ why })} onDone={plan.reload} />
      )}
    </>
  );
  return (
    <>
      <Panel title={staff.sections.maintenance} tools={tools}>
        {planned ? (
          <p class="caution">
            <MaintenanceText maintenance={planned} />
          </p>
        ) : (
          <p>{say.none}</p>
        )}
      </Panel>
      {planned && <Progress />}
    </>
  );
}

function Progress() {
  const { maintenance: say } = words();
  const count = useAnswer(() => api.countHandsInPlay({}));
  useEffect(() => {
    if (!count.answer) return;
    const timer = setTimeout(count.reload, RECOUNT_MS);
    return () => clearTimeout(timer);
  }, [count.answer]);
  const { answer } = count;
  if (!answer) return <Pending {...count} />;
  const parts = ["tables", "hands", "dealing"] as const;
  return <Figures figures={parts.map((part) => [say[part], whole(answer[part])])} />;
}
