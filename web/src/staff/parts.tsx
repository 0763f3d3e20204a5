/** What the console's sections share. */

import { Role } from "@riverlog/client/v1/account_pb";
import { SupportService } from "@riverlog/client/v1/support_pb";
import type { ComponentChildren } from "preact";
import { client, player } from "../client";
import { paths } from "../route";
import { Pending, usePages } from "../ui/loading";
import { announce } from "../ui/Notices";
import { type Answers, AskButton, type AskProps, type Questions } from "../ui/questions";
import { type Column, List } from "../ui/records";
import { moment, words } from "../words/language";

export const support = client.service(SupportService);

interface ActProps<Name extends string> extends Omit<AskProps<Name>, "questions" | "act"> {
  questions?: Questions<Name>;
  act(answers: Answers<Name | "why">): Promise<unknown>;
}

/** A change that is recorded with its reason. If `act` gives a `Secret`, that is shown. */
export function Act<Name extends string = never>({ questions, act, ...rest }: ActProps<Name>) {
  const { staff } = words();
  const all = { ...questions, why: { label: staff.why } } as Questions<Name | "why">;
  async function perform(answers: Answers<Name | "why">): Promise<ComponentChildren> {
    const outcome = await act(answers);
    if (!(outcome instanceof Secret)) {
      announce(staff.done);
      return undefined;
    }
    return (
      <div class="form">
        <code class="secret">{outcome.text}</code>
        <p class="caution">{staff.shownOnce(moment(outcome.expiresMs))}</p>
      </div>
    );
  }
  return <AskButton {...rest} questions={all} act={perform} />;
}

export class Secret {
  constructor(
    readonly text: string,
    readonly expiresMs: bigint,
  ) {}
}

/** A link to the player's page, for those who may open it. */
export function Who({ playerId = "", name = "" }: { playerId?: string; name?: string }) {
  const text = <bdi>{name || playerId}</bdi>;
  const mayOpen = [Role.SUPPORT, Role.OPERATOR].some((role) => role === player.value?.role);
  return playerId && mayOpen ? <a href={paths.staff("players", playerId)}>{text}</a> : text;
}

/** What looks like an id is always one, so that nobody can take payments by choosing such a name. */
export async function playerIdOf(typed: string): Promise<string> {
  const name = typed.trim();
  if (!name || /^[a-z2-7]{16}$/.test(name)) return name;
  return (await support.findAccount({ name })).profile?.playerId ?? "";
}

interface PagedProps<Item> {
  load(pageToken: string): Promise<{ items: Item[]; nextPageToken: string }>;
  columns: Column<Item>[];
}

export function PagedList<Item>({ load, columns }: PagedProps<Item>) {
  const pages = usePages(load);
  if (!pages.items) return <Pending {...pages} />;
  return (
    <>
      <List items={pages.items} columns={columns} empty={words().staff.nothing} />
      {pages.more}
    </>
  );
}
