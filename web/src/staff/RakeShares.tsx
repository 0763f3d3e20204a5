import { useState } from "preact/hooks";
import { TaskButton } from "../ui/Form";
import { Panel } from "../ui/records";
import { save } from "../ui/save";
import { whole, words } from "../words/language";
import { PagedList, Who } from "./parts";
import { reports, usePeriod } from "./period";

const LARGEST_PAGE = 10_000;

export function RakeShares() {
  const { money: say, staff } = words();
  const { bar, period, round } = usePeriod();
  const [total, setTotal] = useState<{ rake: bigint; timeZone: string }>();
  async function load(pageToken: string) {
    const page = await reports.listRakeShares({ period, pageToken });
    setTotal(page);
    return { ...page, items: page.shares };
  }
  async function download() {
    const pieces = [];
    let pageToken = "";
    do {
      const page = await reports.listRakeShares({
        period,
        csv: true,
        pageSize: LARGEST_PAGE,
        pageToken,
      });
      pieces.push(page.csv);
      pageToken = page.nextPageToken;
    } while (pageToken);
    save(pieces, "riverlog-rake-shares.csv");
  }
  return (
    <>
      {bar}
      <Panel
        title={staff.sections.rake}
        hint={total && `${say.total(whole(total.rake))} ${say.daysIn(total.timeZone)}`}
        tools={<TaskButton task={download}>{staff.csv}</TaskButton>}
      >
        <PagedList
          key={round}
          load={load}
          columns={[
            [staff.player, ({ player }) => <Who {...player} />],
            [say.hands, ({ hands }) => whole(hands), "end figure"],
            [say.rake, ({ rake }) => whole(rake), "end figure"],
          ]}
        />
      </Panel>
    </>
  );
}
