const STROKES = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  user: "M12 4a4 4 0 100 8 4 4 0 000-8M4 21c1-7 15-7 16 0",
  first: "M6 5v14M18 5l-8 7 8 7z",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  last: "M18 5v14M6 5l8 7-8 7z",
  play: "M7 4l13 8-13 8z",
  pause: "M8 5v14M16 5v14",
  expand: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  tiles: "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z",
  keyboard: "M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8",
  shield: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM8.5 12l2.5 2.5 4.5-5",
};

export function Icon({ name }: { name: keyof typeof STROKES }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}

interface Props {
  name: keyof typeof STROKES;
  label: string;
  onClick(): void;
  class?: string;
}

export function IconButton({ name, label, onClick, class: more = "" }: Props) {
  return (
    <button
      type="button"
      class={`square ${more}`}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <Icon name={name} />
    </button>
  );
}
