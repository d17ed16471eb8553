/** Neither a connection nor a binding can be renamed, and a PUT under a taken id would replace the other. */
export function refuseTaken(id: string, rows: { id: string }[]): void {
  if (rows.some((row) => row.id === id))
    throw new Error(`The id "${id}" is taken. Choose another, or edit that one.`);
}

/** A row's buttons, by their words. */
export function RowActions({ name, of }: { name: string; of: Record<string, () => void> }) {
  return (
    <>
      {Object.entries(of).map(([verb, act]) => (
        <button key={verb} type="button" class="quiet" aria-label={`${verb} ${name}`} onClick={act}>
          {verb}
        </button>
      ))}
    </>
  );
}

export const optionsOf = (ids: string[]) => Object.fromEntries(ids.map((id) => [id, id]));
