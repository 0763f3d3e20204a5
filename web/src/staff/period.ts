import { ReportService } from "@riverlog/client/v1/reports_pb";
import { client } from "../client";
import { useFilter } from "../ui/questions";
import { words } from "../words/language";

export const reports = client.service(ReportService);

const DAY_MS = 86_400_000;
const FIRST_DAYS = 30;

const dayAt = (timeMs: number) => new Date(timeMs).toISOString().slice(0, 10);

/** A bar that asks for whole days. It starts with the last month. */
export function usePeriod() {
  const { staff, money } = words();
  const { bar, asked, round } = useFilter(
    staff.show,
    {
      from: { label: staff.from, type: "date", optional: true },
      to: { label: staff.to, type: "date", optional: true },
      zone: { label: money.timeZone, optional: true },
    },
    { from: dayAt(Date.now() - FIRST_DAYS * DAY_MS) },
  );
  const toTime = asked.to && dayAt(Date.parse(asked.to) + DAY_MS);
  return { bar, round, period: { fromTime: asked.from, toTime, timeZone: asked.zone.trim() } };
}
