import type { HandRecord, HandSummary } from "@riverlog/client/v1/history_pb";
import { useState } from "preact/hooks";
import { isAuditor } from "../account/roles";
import { client, player } from "../client";
import { Felt } from "../felt/Felt";
import { StoryLine } from "../felt/StoryLine";
import { paths } from "../route";
import { Dialog } from "../ui/Dialog";
import { CheckField } from "../ui/fields";
import { Icon, IconButton } from "../ui/Icon";
import { LanguageSwitch } from "../ui/LanguageSwitch";
import { LinkDialog } from "../ui/LinkDialog";
import { PendingPage, useAnswer } from "../ui/loading";
import { blindsOf, moment, optionsOf, tableName, whole, words } from "../words/language";
import { ExportButtons } from "./Export";
import { Playback } from "./Playback";
import { StepList } from "./StepList";
import { VerifyDialog } from "./VerifyDialog";

export function ReplayPage({ handId }: { handId: string }) {
  const loading = useAnswer(() => client.hand(handId));
  const record = loading.answer;
  return record?.summary ? (
    <Replay record={record} summary={record.summary} />
  ) : (
    <PendingPage {...loading} />
  );
}

function Replay({ record, summary }: { record: HandRecord; summary: HandSummary }) {
  const { history: say, table: tableWords, proof, shell, lobby } = words();
  const [step, setStep] = useState(0);
  const [allCards, setAllCards] = useState(true);
  const [opened, open] = useState<"verify" | "link" | "menu">();
  const close = () => open(undefined);

  const names = new Map(summary.players.map(({ seat, profile }) => [seat, profile?.name ?? ""]));
  const story = record.steps.flatMap(({ happening, origin, table }) =>
    happening && table ? [{ happening, names, origin, table }] : [],
  );
  const told = story[step];
  if (!told) return null;

  const { settings } = story[0]?.table ?? told.table;
  const own = summary.players.find(({ profile }) => profile?.playerId === client.playerId);
  const mayChoose = isAuditor(player.value);
  // The record also has the cards that were shown later. Each step's table has them from then on.
  const faceUp = record.holeCards.filter(
    ({ seat }) => (mayChoose && allCards) || seat === own?.seat,
  );

  const tools = (
    <div class="replay-tools">
      {mayChoose && <CheckField label={say.allCards} checked={allCards} onChange={setAllCards} />}
      <button type="button" onClick={() => open("link")}>
        {shell.link}
      </button>
      {summary.tournamentId && (
        <a class="button" href={paths.tournament(summary.tournamentId)}>
          {words().tournament.page}
        </a>
      )}
      <ExportButtons filter={() => ({ handId: summary.handId })} />
    </div>
  );

  return (
    <main class="replay">
      <div class="replay-bar">
        <a class="button square quiet" href={paths.hands} aria-label={shell.hands}>
          <Icon name="back" />
        </a>
        <div class="replay-title">
          <h1>
            {tableWords.hand(whole(summary.number))} · <bdi>{tableName(settings)}</bdi>
          </h1>
          <p>
            {lobby.blinds} {blindsOf(settings)} · {moment(summary.endedMs)}
            {optionsOf(settings) && ` · ${optionsOf(settings)}`}
          </p>
        </div>
        <IconButton class="replay-menu" name="menu" label={say.menu} onClick={() => open("menu")} />
      </div>
      <Felt
        table={told.table}
        ownSeat={own?.seat ?? 0}
        holeCards={new Map(faceUp.map(({ seat, cards }) => [seat, cards]))}
        story={story.slice(0, step + 1)}
      />
      <div class="replay-controls">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the winners of a split pot make it scroll. */}
        <p class="caption" aria-live="polite" tabIndex={0}>
          <StoryLine {...told} />
        </p>
        <Playback step={step} last={story.length - 1} onStep={setStep} />
        <button type="button" class="replay-verify" onClick={() => open("verify")}>
          <Icon name="shield" /> {proof.verify}
        </button>
      </div>
      <aside class="replay-side">
        <StepList story={story} step={step} onStep={setStep} />
        {tools}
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
            {tools}
            <LanguageSwitch />
          </div>
        </Dialog>
      )}
    </main>
  );
}
