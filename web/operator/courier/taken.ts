/** Neither a connection nor a binding can be renamed, and a PUT under a taken id would replace the other. */
export function refuseTaken(id: string, rows: { id: string }[]): void {
  if (rows.some((row) => row.id === id))
    throw new Error(`The id "${id}" is taken. Choose another, or edit that one.`);
}
