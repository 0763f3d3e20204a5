import { expect, test } from "vitest";
import { fillGaps, onArrival, replaced, withOpened, without } from "./tiles";

const tiles = (text: string) => [...text].map((id) => id.replace("_", ""));

test("arriving shows the player's tables where they were, and drops those only watched", () => {
  expect(onArrival([], "a", [])).toEqual(tiles("a"));
  expect(onArrival([], "x", tiles("ab"))).toEqual(tiles("abx_"));
  expect(onArrival(tiles("cxab"), "a", tiles("abc"))).toEqual(tiles("c_ab"));
  expect(onArrival(tiles("cxab"), "a", tiles("ab"))).toEqual(tiles("ab"));
  expect(onArrival([], "e", tiles("abcde"))).toEqual(tiles("abce"));
});

test("a table that comes by itself takes a gap, and never makes a new place", () => {
  expect(fillGaps(tiles("a_c_"), tiles("cad"))).toEqual(tiles("adc_"));
  expect(fillGaps(tiles("ab"), tiles("abc"))).toEqual(tiles("ab"));
});

test("an opened table takes a gap, a new place, a watched table's, or the marked one's", () => {
  expect(withOpened(tiles("a_cd"), "x", tiles("acd"), "a")).toEqual(tiles("axcd"));
  expect(withOpened(tiles("ab"), "x", tiles("ab"), "a")).toEqual(tiles("abx_"));
  expect(withOpened(tiles("abyd"), "x", tiles("abd"), "a")).toEqual(tiles("abxd"));
  expect(withOpened(tiles("abcd"), "x", tiles("abcd"), "b")).toEqual(tiles("axcd"));
});

test("closing a table or moving from it leaves the others in place", () => {
  expect(without(tiles("abc_"), "a")).toEqual(tiles("_bc_"));
  expect(without(tiles("_bc_"), "b")).toEqual(tiles("c"));
  expect(replaced(tiles("abc_"), "b", "x")).toEqual(tiles("axc_"));
  expect(replaced(tiles("abx_"), "b", "x")).toEqual(tiles("ax__"));
  expect(replaced(tiles("ax"), "b", "x")).toEqual(tiles("ax"));
});
