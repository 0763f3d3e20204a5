/**
 * The balance and the statement, kept current. The player's feed tells of changes to the available
 * WIN but not of settled hands, so those are asked for.
 */

import type { Refusal } from "@riverlog/client";
import { type Balance, type StatementEntry, WalletService } from "@riverlog/client/v1/wallet_pb";
import { useEffect, useRef, useState } from "preact/hooks";
import { asRefusal, balance, client, connection, places } from "../client";
import { visible } from "../ui/visible";

const AT_TABLES_MS = 2_000;
const OTHERWISE_MS = 15_000;
const MAX_CATCH_UP_PAGES = 10;

interface Statement {
  entries: StatementEntry[];
  nextPageToken: string;
}

interface Ledger {
  balance?: Balance;
  statement?: Statement;
  /** Why the latest reading failed. What was read before it stays. */
  refusal?: Refusal;
}

const readPage = (pageToken: string) => client.service(WalletService).getStatement({ pageToken });

export function useLedger() {
  const [ledger, setLedger] = useState<Ledger>({});
  const [round, setRound] = useState(0);
  const newest = useRef<StatementEntry>();
  newest.current = ledger.statement?.entries[0];
  const readAgain = () => setRound((before) => before + 1);
  const isSeated = Boolean(places.value?.length);

  useEffect(() => {
    if (!visible.value) return;
    let current = true;
    let next: ReturnType<typeof setTimeout> | undefined;
    Promise.all([client.balance(), readBackTo(newest.current)]).then(
      ([balance, head]) => {
        if (!current) return;
        setLedger(({ statement }) => ({ balance, statement: joined(head, statement) }));
        next = setTimeout(readAgain, isSeated || balance.atTables ? AT_TABLES_MS : OTHERWISE_MS);
      },
      (failure) => {
        if (!current) return;
        setLedger((before) => ({ ...before, refusal: asRefusal(failure) }));
        next = setTimeout(readAgain, OTHERWISE_MS);
      },
    );
    return () => {
      current = false;
      clearTimeout(next);
    };
  }, [round, balance.value, isSeated, visible.value, connection.value]);

  async function readMore(): Promise<void> {
    const token = ledger.statement?.nextPageToken;
    if (!token) return;
    const { entries, nextPageToken } = await readPage(token);
    setLedger((before) => {
      if (before.statement?.nextPageToken !== token) return before;
      const all = [...before.statement.entries, ...entries];
      return { ...before, statement: { entries: all, nextPageToken } };
    });
  }

  return { ...ledger, retry: readAgain, readMore };
}

/** The latest entries, as far back as one that is known already. */
async function readBackTo(known?: StatementEntry): Promise<Statement> {
  const head: Statement = { entries: [], nextPageToken: "" };
  for (let pages = 0; pages < MAX_CATCH_UP_PAGES; pages++) {
    const { entries, nextPageToken } = await readPage(head.nextPageToken);
    head.entries.push(...entries);
    head.nextPageToken = nextPageToken;
    if (!known || !nextPageToken || entries.some(({ timeMs }) => timeMs < known.timeMs)) break;
    if (entries.some((entry) => isSame(entry, known))) break;
  }
  return head;
}

/** The older entries stay where the new ones lead on to them. */
function joined(head: Statement, older?: Statement): Statement {
  const last = head.entries.at(-1);
  const seam = last && older ? older.entries.findIndex((entry) => isSame(entry, last)) : -1;
  if (!older || seam < 0) return head;
  return { ...older, entries: [...head.entries, ...older.entries.slice(seam + 1)] };
}

/** After a restore an id can come again, for another transaction. */
function isSame(a: StatementEntry, b: StatementEntry): boolean {
  return a.transactionId === b.transactionId && a.timeMs === b.timeMs;
}
