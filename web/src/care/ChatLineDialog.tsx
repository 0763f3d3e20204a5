import { CareService } from "@riverlog/client/v1/care_pb";
import type { ChatLine } from "@riverlog/client/v1/table_pb";
import { useState } from "preact/hooks";
import { client } from "../client";
import { Dialog } from "../ui/Dialog";
import { Form, TaskButton } from "../ui/Form";
import { TextField } from "../ui/fields";
import { announce } from "../ui/Notices";
import { words } from "../words/language";

const api = client.service(CareService);
const MAX_REASON_LENGTH = 200;

/** Muting the player who said a line, or reporting it. */
export function ChatLineDialog({ line, onClose }: { line: ChatLine; onClose(): void }) {
  const { care: say } = words();
  const [why, setWhy] = useState("");
  const { tableId, playerId, commandId } = line;
  async function finish(call: Promise<unknown>, news: string) {
    await call;
    onClose();
    announce(news);
  }
  return (
    <Dialog title={line.name} onClose={onClose}>
      <div class="form">
        <p class="excerpt" dir="auto">
          {line.text}
        </p>
        <TaskButton task={() => finish(api.setMuted({ playerId, muted: true }), say.nowMuted)}>
          {say.mute}
        </TaskButton>
        <Form
          submit={say.report}
          onSubmit={() =>
            finish(api.reportChat({ tableId, playerId, commandId, why }), say.reported)
          }
        >
          <TextField
            label={say.reportWhy}
            value={why}
            onChange={setWhy}
            maxLength={MAX_REASON_LENGTH}
            autocomplete="off"
          />
          <p class="hint">{say.reportHint}</p>
        </Form>
      </div>
    </Dialog>
  );
}
