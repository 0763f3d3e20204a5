/** Where the user is. All of it is in the URL's fragment, which no server or log ever sees. */

import { signal } from "@preact/signals";

const MAX_PART_LENGTH = 64;

export type Route =
  | { page: "lobby" | "wallet" | "hands" | "results" | "limits" }
  | { page: "staff"; section: string; id: string }
  | { page: "table"; tableId: string; code: string }
  | { page: "tournaments"; list: string }
  | { page: "tournament"; tournamentId: string; code: string }
  | { page: "invite"; code: string }
  | { page: "hand"; handId: string };

export const paths = {
  lobby: "#/",
  wallet: "#/wallet",
  hands: "#/hands",
  results: "#/results",
  limits: "#/limits",
  staff: (section = "", id = "") => `#/staff/${section}${id && `/${id}`}`,
  table: (tableId: string, code = "") =>
    `#/table/${tableId}${code && `/${encodeURIComponent(code)}`}`,
  tournaments: (list = "") => `#/tournaments${list && `/${list}`}`,
  tournament: (tournamentId: string, code = "") =>
    `#/tournament/${tournamentId}${code && `/${encodeURIComponent(code)}`}`,
  invite: (code: string) => `#/invite/${encodeURIComponent(code)}`,
  hand: (handId: string) => `#/hand/${encodeURIComponent(handId)}`,
};

/** Messengers and people add spaces, capitals and punctuation to a code or a table's id. */
function tidy(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "")
    .slice(0, MAX_PART_LENGTH);
}

function routeOf(fragment: string): Route {
  // All that means something here is ASCII, and `decodeURIComponent` throws at a stray "%".
  const plain = fragment.replace(/%([\da-f]{2})/gi, (_, hex) =>
    hex < "80" ? String.fromCharCode(Number.parseInt(hex, 16)) : "",
  );
  const [, name = "", id = "", code = ""] = plain.replace(/[?&].*/s, "").split("/");
  const page = name.toLowerCase();
  if (page === "wallet" || page === "hands" || page === "results" || page === "limits") {
    return { page };
  }
  if (page === "staff") return { page, section: tidy(id), id: tidy(code) };
  if (page === "table" && id) return { page, tableId: tidy(id), code: tidy(code) };
  if (page === "tournaments") return { page, list: tidy(id) };
  if (page === "tournament" && id) return { page, tournamentId: tidy(id), code: tidy(code) };
  if (page === "invite" && id) return { page, code: tidy(id) };
  if (page === "hand" && id) return { page, handId: id.slice(0, MAX_PART_LENGTH) };
  return { page: "lobby" };
}

export const route = signal(routeOf(location.hash));

addEventListener("hashchange", () => {
  route.value = routeOf(location.hash);
  scrollTo(0, 0);
});

export function go(path: string): void {
  location.hash = path;
}

/** Takes effect at once, and adds no step for the browser's Back button. */
export function replaceRoute(path: string): void {
  if (location.hash === path) return;
  history.replaceState(null, "", path);
  route.value = routeOf(path);
}

export function linkTo(path: string): string {
  return location.origin + location.pathname + path;
}
