/** One room's live list of tables. */

import type { TableListing } from "@riverlog/client/v1/lobby_pb";
import { useEffect, useState } from "preact/hooks";
import { client } from "../client";
import { complain } from "../ui/Notices";

/** Browsers allow a host six connections for all tabs together, so a hidden tab holds none. */
export function useListings(roomId: string, online: boolean): TableListing[] | undefined {
  const [listed, setListed] = useState<{ roomId: string; tables: TableListing[] }>();
  const visible = useVisible();
  useEffect(() => {
    if (!visible || !online) return;
    const life = new AbortController();
    async function follow() {
      for await (const tables of client.watchTables(roomId, life)) setListed({ roomId, tables });
    }
    follow().catch(complain);
    return () => life.abort();
  }, [roomId, visible, online]);
  return listed?.roomId === roomId ? listed.tables : undefined;
}

function useVisible(): boolean {
  const [visible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const look = () => setVisible(!document.hidden);
    document.addEventListener("visibilitychange", look);
    return () => document.removeEventListener("visibilitychange", look);
  }, []);
  return visible;
}
