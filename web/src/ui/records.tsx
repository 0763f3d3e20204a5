/** The parts of a page that shows records: panels, lists and figures. */

import type { ComponentChildren } from "preact";

interface PanelProps {
  title: string;
  tools?: ComponentChildren;
  hint?: string;
  children?: ComponentChildren;
}

export function Panel({ title, tools, hint, children }: PanelProps) {
  return (
    <section class="panel records">
      <div class="panel-head">
        <h2>{title}</h2>
        {tools}
      </div>
      {hint && <p class="hint">{hint}</p>}
      {children}
    </section>
  );
}

export type Column<Item> = [
  heading: string,
  cell: (item: Item) => ComponentChildren,
  look?: "end figure" | "figure",
];

interface ListProps<Item> {
  items: readonly Item[];
  columns: Column<Item>[];
  empty: string;
}

export function List<Item>({ items, columns, empty }: ListProps<Item>) {
  if (!items.length) return <p class="hint">{empty}</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A keyboard must be able to scroll it.
    <div class="wide" tabIndex={0}>
      <table class="list">
        <thead>
          <tr>
            {columns.map(([heading, , look]) =>
              heading ? (
                <th key={heading} class={look}>
                  {heading}
                </th>
              ) : (
                <td key="" />
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {items.map((item, row) => (
            <tr key={row}>
              {columns.map(([heading, cell, look]) => (
                <td key={heading} class={look}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A fact whose value is `false` is left out. */
export function Facts({ facts }: { facts: [label: string, value: string | false][] }) {
  return (
    <dl class="facts">
      {facts.map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Figures({ figures }: { figures: [label: string, value: ComponentChildren][] }) {
  return (
    <dl class="figures many">
      {figures.map(([label, value]) => (
        <div key={label} class="panel">
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
