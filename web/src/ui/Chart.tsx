import { least, most } from "../amounts";
import { brief } from "../words/language";

const [WIDTH, HEIGHT] = [1_000, 200];
const MIN_SLOTS = 7;

interface Props {
  label: string;
  kind: "line" | "bars";
  /** Evenly spaced, from left to right. */
  values: bigint[];
  /** What the left and right ends stand for. */
  ends: [string, string];
}

/** The scale always includes zero. */
export function Chart({ label, kind, values, ends }: Props) {
  const top = values.reduce(most, 0n);
  const bottom = values.reduce(least, 0n);
  const y = (value: bigint) => (Number(top - value) / (Number(top - bottom) || 1)) * HEIGHT;
  const step = WIDTH / (kind === "line" ? values.length - 1 : values.length);
  const barWidth = 0.8 * Math.min(step, WIDTH / MIN_SLOTS);
  return (
    <figure class="chart">
      <figcaption class="hint">{label}</figcaption>
      <div class="scale">
        <small>{brief(top)}</small>
        <small>{brief(bottom)}</small>
      </div>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={label}
      >
        <line x1={0} x2={WIDTH} y1={y(0n)} y2={y(0n)} />
        {kind === "line" ? (
          <polyline points={values.map((value, at) => `${at * step},${y(value)}`).join(" ")} />
        ) : (
          values.map((value, at) => (
            <rect
              key={at}
              x={(at + 0.5) * step - barWidth / 2}
              width={barWidth}
              y={y(value)}
              height={y(0n) - y(value)}
            />
          ))
        )}
      </svg>
      <div class="ends">
        <small>{ends[0]}</small>
        {ends[1] !== ends[0] && <small>{ends[1]}</small>}
      </div>
    </figure>
  );
}
