const PATHS = {
  menu: "M4 6h16M4 12h16M4 18h16",
  plus: "M12 5v14M5 12h14",
  close: "m6 6 12 12M18 6 6 18",
  down: "m7 10 5 5 5-5",
  left: "m14 7-5 5 5 5",
  right: "m10 7 5 5-5 5",
  image: "M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9.5h.01",
  book: "M5 18V6a2 2 0 0 1 2-2h12v12H7a2 2 0 0 0 0 4h12M9 8h6",
  code: "m8 8-4 4 4 4M16 8l4 4-4 4M13.5 5l-3 14",
  sliders: "M4 8h9M17 8h3M15 5v6M4 16h3M11 16h9M9 13v6",
  columns: "M4 5h16v14H4zM12 5v14",
  folder: "M3 6h6l2 2h10v11H3z",
  mark: "M7 4h10v16l-5-4-5 4z",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="chat-icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof PATHS;
  label: string;
  isOff?: boolean;
  onClick(): void;
}) {
  const { icon, label, isOff, onClick } = props;
  return (
    <button
      type="button"
      class="quiet chat-tool"
      aria-label={label}
      title={label}
      aria-disabled={isOff}
      onClick={() => isOff || onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}
