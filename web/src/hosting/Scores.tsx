/** Who is up and who is down at a private table. It follows the hands as they end. */

import type { TableView } from "@riverlog/client/v1/view_pb";
import { client } from "../client";
import { Pending, useAnswer } from "../ui/loading";
import { List } from "../ui/records";
import { signed, whole, words } from "../words/language";

export function Scores({ tableId, view }: { tableId: string; view: TableView }) {
  const { hosting: say } = words();
  const between = !view.hand || view.hand.over;
  const stacks = view.seats.map(({ playerId, stack }) => (between ? stack : playerId));
  const loading = useAnswer(() => client.scores(tableId), `${view.hand?.handId} ${stacks}`);
  if (!loading.answer) return <Pending {...loading} />;
  return (
    <List
      items={loading.answer}
      empty={say.noScores}
      columns={[
        [say.player, ({ name }) => <bdi>{name || say.somebody}</bdi>],
        [say.net, ({ net }) => <b>{signed(net)}</b>, "end figure"],
        [say.brought, ({ brought }) => whole(brought), "end figure"],
        [say.holds, ({ holds }) => whole(holds), "end figure"],
        [say.cashedOut, ({ cashedOut }) => whole(cashedOut), "end figure"],
      ]}
    />
  );
}
