/** Which spot round the table a seat gets. places.css says where each spot is. */

type Spot = "bottom" | "corner" | "side" | "high" | "upper" | "top";

/** By the number of seats: the left side going up. The right side is its mirror image. */
const LEFT_SIDE: Record<number, Spot[]> = {
  2: ["top"],
  3: ["high"],
  4: ["side", "top"],
  5: ["side", "upper"],
  6: ["corner", "high", "top"],
  7: ["corner", "side", "upper"],
  8: ["corner", "side", "high", "top"],
  9: ["corner", "side", "high", "upper"],
};

/** The classes of the seat that is `steps` clockwise from the bottom. */
export function placeOf(steps: number, seats: number): string {
  const mirrored = steps > seats / 2;
  const spot = LEFT_SIDE[seats]?.[(mirrored ? seats - steps : steps) - 1] ?? "bottom";
  return `place at-${spot} ${mirrored ? "mirrored" : ""}`;
}
