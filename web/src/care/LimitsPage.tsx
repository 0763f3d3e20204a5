/** What players can do to look after themselves. */

import { type Care, CareService, DownloadService } from "@riverlog/client/v1/care_pb";
import { client } from "../client";
import { TaskButton, useTask } from "../ui/Form";
import { Pending, useAnswer } from "../ui/loading";
import { AskButton, Input, lengths } from "../ui/questions";
import { List, Panel } from "../ui/records";
import { save } from "../ui/save";
import { moment, words } from "../words/language";
import { Limits } from "./Limits";

const api = client.service(CareService);
const [DAY, YEAR] = [1_440, 525_960];
const REMINDERS = [15, 30, 60, 120];

async function download(): Promise<void> {
  const pieces = [];
  for await (const { text } of client.service(DownloadService).downloadData({})) pieces.push(text);
  save(pieces, "riverlog-my-data.json");
}

export function LimitsPage() {
  const { care: say } = words();
  const loading = useAnswer(() => api.getCare({}));
  const care = loading.answer?.care;
  return (
    <main class="page">
      <h1>{say.title}</h1>
      <Limits />
      {care ? <Choices care={care} reload={loading.reload} /> : <Pending {...loading} />}
      <Panel
        title={say.data}
        hint={say.dataHint}
        tools={<TaskButton task={download}>{say.download}</TaskButton>}
      />
    </main>
  );
}

function Choices({ care, reload }: { care: Care; reload(): void }) {
  const { care: say, staff } = words();
  const { run } = useTask();
  const intervals = [...new Set([...REMINDERS, care.reminderMinutes])].filter(Boolean);
  const takeBreak = (
    <AskButton
      label={say.takeBreak}
      hint={say.breakHint}
      questions={{
        minutes: {
          label: say.length,
          options: [
            ...lengths(60, DAY, 7 * DAY, 30 * DAY, 180 * DAY, YEAR, 5 * YEAR),
            [100 * YEAR, say.forGood],
          ],
        },
        understood: { label: say.cannotShorten, type: "checkbox" },
      }}
      act={async ({ minutes }) => void (await api.takeBreak({ hours: Number(minutes) / 60 }))}
      onDone={reload}
    />
  );
  return (
    <>
      <Panel title={say.break} hint={say.breakHint} tools={takeBreak}>
        {care.breakUntilMs > 0n && <p class="caution">{say.onBreak(moment(care.breakUntilMs))}</p>}
      </Panel>
      <Panel title={say.reminder} hint={say.reminderHint}>
        <Input
          label={say.every}
          options={[[0, say.never], ...lengths(...intervals)]}
          value={String(care.reminderMinutes)}
          onChange={(minutes) =>
            run(() => api.setReminder({ minutes: Number(minutes) }).finally(reload))
          }
        />
      </Panel>
      <Panel title={say.muted}>
        <List
          items={care.muted}
          empty={say.noneMuted}
          columns={[
            [staff.player, ({ name, playerId }) => <bdi>{name || playerId}</bdi>],
            [
              "",
              ({ playerId }) => (
                <TaskButton task={() => api.setMuted({ playerId, muted: false }).then(reload)}>
                  {say.unmute}
                </TaskButton>
              ),
              "end figure",
            ],
          ]}
        />
      </Panel>
    </>
  );
}
