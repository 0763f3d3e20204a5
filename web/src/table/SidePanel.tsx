/** The hand log and the chat. */

import type { ChatLine } from "@riverlog/client/v1/table_pb";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isStaff } from "../account/roles";
import { ChatLineDialog } from "../care/ChatLineDialog";
import { client, player } from "../client";
import { StoryLine } from "../felt/StoryLine";
import { isSeated } from "../room/seat";
import type { WatchedTable } from "../room/table";
import { paths } from "../route";
import { AsSheets } from "../ui/Dialog";
import { complain } from "../ui/Notices";
import { leaveOnEscape } from "../ui/shortcuts";
import { words } from "../words/language";

const MAX_CHAT_LENGTH = 200;
const NEAR_END_PX = 40;

export function HandLog({ table }: { table: WatchedTable }) {
  const { table: say, history } = words();
  return (
    <Scroller title={say.log} look="hand-log">
      {table.story.value.map((told) => {
        const { seq, kind } = told.happening;
        const played = kind.case === "settled" && table.playedHandIds.includes(kind.value.handId);
        return (
          <div key={String(seq)}>
            <StoryLine {...told} />
            {played && <a href={paths.hand(kind.value.handId)}>{history.replay}</a>}
          </div>
        );
      })}
    </Scroller>
  );
}

/** The field is never disabled, as that would take the focus from somebody in mid-word. */
export function Chat({ table }: { table: WatchedTable }) {
  const { table: say, tournament } = words();
  const [text, setText] = useState("");
  const [picked, pick] = useState<ChatLine>();
  const field = useRef<HTMLInputElement>(null);
  const seated = isSeated(table.state.value);
  const whyNot = table.state.value?.view.settings?.tournament
    ? tournament.playersChat
    : say.seatedChat;
  const lines = table.state.value?.chat ?? [];
  function send(event: Event) {
    event.preventDefault();
    field.current?.focus();
    if (!seated || !text.trim()) return;
    setText("");
    table.api.chat(text).catch((refusal) => {
      complain(refusal);
      setText((typed) => typed || text);
    });
  }
  return (
    <>
      <Scroller title={say.chat} look="chat">
        {lines.length === 0 && <p class="hint">{say.noChat}</p>}
        {lines.map((line) => (
          <p key={line.playerId + line.commandId} class="line">
            {line.playerId === client.playerId || isStaff(player.value) ? (
              <bdi>{line.name}</bdi>
            ) : (
              <button type="button" class="speaker" onClick={() => pick(line)}>
                <bdi>{line.name}</bdi>
              </button>
            )}{" "}
            <span dir="auto">{line.text}</span>
          </p>
        ))}
      </Scroller>
      <form class="say" onSubmit={send}>
        <input
          ref={field}
          type="text"
          enterKeyHint="send"
          autocomplete="off"
          aria-label={say.say}
          placeholder={seated ? say.say : whyNot}
          readOnly={!seated}
          onKeyDown={leaveOnEscape}
          maxLength={MAX_CHAT_LENGTH}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" disabled={!seated}>
          {say.send}
        </button>
      </form>
      <AsSheets.Provider value={false}>
        {picked && <ChatLineDialog line={picked} onClose={() => pick(undefined)} />}
      </AsSheets.Provider>
    </>
  );
}

/** Keeps to the newest line, unless the reader has scrolled back. */
function Scroller(props: { title: string; look: string; children: ComponentChildren }) {
  const lines = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  function follow() {
    if (following.current) lines.current?.scrollTo(0, lines.current.scrollHeight);
  }
  useLayoutEffect(follow);
  useLayoutEffect(() => {
    const resizing = new ResizeObserver(follow);
    if (lines.current) resizing.observe(lines.current);
    return () => resizing.disconnect();
  }, []);
  return (
    <section class={`scroller ${props.look}`}>
      <h2>{props.title}</h2>
      <div
        ref={lines}
        role="log"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: A keyboard must be able to scroll it.
        tabIndex={0}
        aria-label={props.title}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
        }}
      >
        {props.children}
      </div>
    </section>
  );
}
