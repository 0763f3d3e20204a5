import type { MessageInitShape } from "@bufbuild/protobuf";
import {
  ExportFormat,
  type HandFilterSchema,
  HistoryService,
} from "@riverlog/client/v1/history_pb";
import { client } from "../client";
import { TaskButton } from "../ui/Form";
import { announce } from "../ui/Notices";
import { save } from "../ui/save";
import { words } from "../words/language";

export type Filter = MessageInitShape<typeof HandFilterSchema>;

const MAX_FILE_CHARACTERS = 50_000_000;

const FORMATS = [
  { format: ExportFormat.PHH, name: "PHH", ending: "phhs" },
  { format: ExportFormat.POKERSTARS, name: "PokerStars", ending: "txt" },
  { format: ExportFormat.OHH, name: "OHH", ending: "ohh" },
];

/** `filter` is asked at the tap, and gives nothing if the export should not start. */
export function ExportButtons(props: { filter(): Filter | undefined }) {
  const { history: say } = words();
  async function download(format: ExportFormat, ending: string) {
    const filter = props.filter();
    if (!filter) return;
    const pieces = await gather(filter, format);
    if (!pieces) announce(say.exportTooLarge, "bad");
    else if (!pieces.length) announce(say.noneFound, "bad");
    else save(pieces, `riverlog-${filter.handId || "hands"}.${ending}`);
  }
  return (
    <>
      {FORMATS.map(({ format, name, ending }) => (
        <TaskButton key={name} task={() => download(format, ending)}>
          {say.export} {name}
        </TaskButton>
      ))}
    </>
  );
}

async function gather(filter: Filter, format: ExportFormat): Promise<string[] | undefined> {
  const pieces: string[] = [];
  const life = new AbortController();
  const history = client.service(HistoryService);
  let characters = 0;
  for await (const { text } of history.exportHands({ filter, format }, { signal: life.signal })) {
    pieces.push(text);
    characters += text.length;
    if (characters > MAX_FILE_CHARACTERS) {
      life.abort();
      return undefined;
    }
  }
  return pieces;
}
