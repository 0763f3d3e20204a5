/** Maintenance and reminders. They stay until dismissed, and never keep a player from acting. */

import type { Maintenance } from "@riverlog/client/v1/maintenance_pb";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { client, maintenance, reminder } from "./client";
import { IconButton } from "./ui/Icon";
import { duration, moment, signed, words } from "./words/language";

export function Banners() {
  const [told, planned] = [reminder.value, maintenance.value];
  const hasBegun = useHasBegun(planned);
  const minutes = told ? Math.round(Number(told.timeMs - told.sinceMs) / 60_000) : 0;
  return (
    <div class="banners" aria-live="polite">
      {planned && (
        <Banner key={`${planned.startsMs} ${hasBegun}`}>
          <MaintenanceText maintenance={planned} />
        </Banner>
      )}
      {told && (
        <Banner key={String(told.timeMs)}>
          {words().care.reminded(duration(minutes), signed(told.net))}
        </Banner>
      )}
    </div>
  );
}

export function MaintenanceText({ maintenance }: { maintenance: Maintenance }) {
  const { care } = words();
  const { startsMs, endsMs, message } = maintenance;
  return (
    <>
      {useHasBegun(maintenance) ? care.maintenanceNow : care.maintenanceAt(moment(startsMs))}{" "}
      {endsMs > 0n && care.expectedBack(moment(endsMs))} <bdi>{message}</bdi>
    </>
  );
}

function useHasBegun(planned?: Maintenance): boolean {
  const [round, setRound] = useState(0);
  const waitMs = Number(planned?.startsMs ?? 0n) - client.serverNowMs();
  useEffect(() => {
    if (waitMs <= 0) return;
    const timer = setTimeout(() => setRound(round + 1), waitMs);
    return () => clearTimeout(timer);
  }, [planned, round]);
  return waitMs <= 0;
}

function Banner({ children }: { children: ComponentChildren }) {
  const [dismissed, setDismissed] = useState(false);
  if (dismissed) return null;
  return (
    <aside class="banner">
      <p>{children}</p>
      <IconButton
        class="quiet"
        name="close"
        label={words().shell.close}
        onClick={() => setDismissed(true)}
      />
    </aside>
  );
}
