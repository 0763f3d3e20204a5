/** Finds the invitation in what was typed or pasted. A code looks like a table's id. */

const ID = "[a-z2-7]{16}";
const CODE_IN_LINK = new RegExp(`/(?:invite|table/${ID})/(${ID})`);
const TOURNAMENT_IN_LINK = new RegExp(`/tournament/(${ID})(?:/(${ID}))?`);
const TABLE_IN_LINK = new RegExp(`/table/(${ID})`);
const ONLY_CODE = new RegExp(`^${ID}$`);
const CODE_IN_TEXT = new RegExp(`(?<![a-z\\d])${ID}(?![a-z\\d])`);

/** A public table's link has no code, and gives the table. A tournament's gives the tournament. */
export function readInvitation(typed: string): {
  code?: string;
  tableId?: string;
  tournamentId?: string;
} {
  // Messengers escape parts of a link, and put invisible marks into long words.
  const text = typed
    .replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .toLowerCase();
  const unbroken = text.replace(/[\s-]/g, "");
  const [, tournamentId, code] = TOURNAMENT_IN_LINK.exec(unbroken) ?? [];
  if (tournamentId) return { tournamentId, code };
  const linked = CODE_IN_LINK.exec(unbroken)?.[1];
  if (linked) return { code: linked };
  const tableId = TABLE_IN_LINK.exec(unbroken)?.[1];
  if (tableId) return { tableId };
  return { code: (ONLY_CODE.exec(unbroken) ?? CODE_IN_TEXT.exec(text))?.[0] };
}
