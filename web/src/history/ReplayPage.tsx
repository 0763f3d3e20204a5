import { Origin } from "@riverlog/client/v1/events_pb";
import type { HandRecord, HandSummary } from "@riverlog/client/v1/history_pb";
import { useEffect, useRef, useState } from "preact/hooks";
import { client } from "../client";
import { Felt } from "../felt/Felt";
import { StoryLine } from "../felt/StoryLine";
import { paths } from "../route";
import { Dialog } from "../ui/Dialog";
import { Icon, IconButton } from "../ui/Icon";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { LinkDialog } from "../ui/LinkDialog";
import { Pending, useAnswer } from "../ui/loading";
import { blinds, moment, whole, words } from "../words/language";
import { ExportButtons } from "./Export";
import { Playback } from "./Playback";
import { VerifyDialog } from "./VerifyDialog";

export function ReplayPage({ handId }: { handId: string }) {
  const loading = useAnswer(() => client.hand(handId));
  const record = loading.answer;
  return record?.summary ? (
    <Replay record={record} summary={record.summary} />
  ) : (
    <Pending {...loading} />
  );
}

function Replay({ record, summary }: { record: HandRecord; summary: HandSummary }) {
  const { history: say, table: tableWords, proof, shell, lobby, story: deeds } = words();
  const { playerId } = client;
  const [step, setStep] = useState(0);
  const [opened, open] = useState<"verify" | "link" | "menu">();
  const close = () => open(undefined);
  const current = useRef<HTMLButtonElement>(null);
  useEffect(() => current.current?.scrollIntoView({ block: "nearest" }), [step]);

  const names = new Map(summary.players.map(({ seat, profile }) => [seat, profile?.name ?? ""]));
  const story = record.steps.flatMap(({ happening, origin }) =>
    happening ? [{ happening, names, origin }] : [],
  );
  const [table, told] = [record.steps[step]?.table, story[step]];
  if (!table || !told) return null;

  const buttons = (
    <div class="table-buttons">
      <button type="button" onClick={() => open("link")}>
        {shell.link}
      </button>
      <ExportButtons filter={{ handId: summary.handId }} />
    </div>
  );

  return (
    <main class="room replay">
      <div class="room-bar">
        <a class="button square quiet" href={paths.hands} aria-label={shell.hands}>
          <Icon name="back" />
        </a>
        <div class="room-title">
          <h1>
            {tableWords.hand(whole(summary.number))} · {table.settings?.name}
          </h1>
          <p>
            {lobby.blinds} {blinds(summary.stake)} · {moment(summary.endedMs)}
          </p>
        </div>
        {buttons}
        <IconButton
          class="panel-toggle"
          name="menu"
          label={tableWords.menu}
          onClick={() => open("menu")}
        />
      </div>
      <Felt
        table={table}
        ownSeat={summary.players.find(({ profile }) => profile?.playerId === playerId)?.seat ?? 0}
        holeCards={new Map(record.holeCards.map(({ seat, cards }) => [seat, cards]))}
        story={story.slice(0, step + 1)}
      />
      <div class="dock">
        <p class="caption" aria-live="polite">
          <StoryLine {...told} />
        </p>
        <Playback step={step} last={story.length - 1} onStep={setStep} />
        <button type="button" class="verify" onClick={() => open("verify")}>
          <Icon name="shield" /> {proof.verify}
        </button>
      </div>
      <aside class="side">
        <section class="scroller steps">
          <h2>{say.steps}</h2>
          <div>
            {story.map((each, index) => (
              <button
                key={String(each.happening.seq)}
                ref={index === step ? current : undefined}
                type="button"
                aria-current={index === step}
                onClick={() => setStep(index)}
              >
                <StoryLine {...each} />
                {each.origin === Origin.ADVANCE && <small>{deeds.inAdvance}</small>}
              </button>
            ))}
          </div>
        </section>
      </aside>
      {opened === "verify" && <VerifyDialog handId={summary.handId} onClose={close} />}
      {opened === "link" && (
        <LinkDialog
          title={say.share}
          hint={say.shareHint}
          path={paths.hand(summary.handId)}
          onClose={close}
        />
      )}
      {opened === "menu" && (
        <Dialog title={tableWords.hand(whole(summary.number))} onClose={close}>
          <div class="form">
            {buttons}
            <LanguageSwitch />
          </div>
        </Dialog>
      )}
    </main>
  );
}
