import { type AdminAction, AdminService } from "@riverlog/client/v1/admin_pb";
import { client } from "../client";
import { type Column, Panel } from "../ui/records";
import { moment, words } from "../words/language";
import { PagedList } from "./parts";

export function actionColumns(): Column<AdminAction>[] {
  const { staff } = words();
  return [
    [staff.when, ({ timeMs }) => moment(timeMs)],
    [staff.who, ({ operator }) => <bdi>{operator?.name || operator?.playerId}</bdi>],
    [staff.what, ({ action }) => <bdi>{action}</bdi>],
    [staff.reason, ({ why }) => <bdi>{why}</bdi>],
  ];
}

export function Log() {
  const { staff, team } = words();
  async function load(pageToken: string) {
    const page = await client.service(AdminService).listAdminActions({ pageToken });
    return { ...page, items: page.actions };
  }
  return (
    <Panel title={staff.sections.log}>
      <PagedList
        load={load}
        columns={[...actionColumns(), [team.target, ({ target }) => target]]}
      />
    </Panel>
  );
}
