import { Component, type ComponentChildren, createRef } from "preact";

type Anchor = { row: Element; top: number } | undefined;

/**
 * Keeps a table's rows still for a reader who has scrolled into them, when more are put on top.
 * Safari does not do that by itself.
 */
export class KeptPlace extends Component<{ children: ComponentChildren }> {
  private readonly frame = createRef<HTMLDivElement>();

  override getSnapshotBeforeUpdate(): Anchor {
    const frame = this.frame.current;
    if (!frame || frame.getBoundingClientRect().top >= 0) return undefined;
    const rows = [...frame.querySelectorAll("tbody tr")];
    const row = rows.find((each) => each.getBoundingClientRect().bottom > 0);
    return row && { row, top: row.getBoundingClientRect().top };
  }

  override componentDidUpdate(_props: unknown, _state: unknown, anchor: Anchor): void {
    const moved = anchor?.row.isConnected ? anchor.row.getBoundingClientRect().top - anchor.top : 0;
    if (moved) scrollBy(0, moved);
  }

  render() {
    return (
      <div ref={this.frame} class="kept-place">
        {this.props.children}
      </div>
    );
  }
}
