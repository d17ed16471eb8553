export interface Query {
  query: string;
  params: (string | null)[];
}

/** Rows as Postgres sends them: arrays of text. */
export interface Result {
  fields: { name: string; dataTypeID: number }[];
  rows: unknown[];
  rowCount: number | null;
}

/** Runs one query inside a transaction. */
export type Sql = (query: string, params?: Query["params"]) => Promise<Result>;

/** A Postgres, embedded or on a server. */
export interface Postgres {
  /** Runs the queries as one transaction. */
  run(queries: Query[]): Promise<Result[]>;
  /** One transaction for as long as `work` runs. The embedded database does nothing else meanwhile. */
  transact<Value>(work: (sql: Sql) => Promise<Value>): Promise<Value>;
  close(): Promise<void>;
}

export function postgresOf({ transact, close }: Omit<Postgres, "run">): Postgres {
  const run = (queries: Query[]) =>
    transact(async (sql) => {
      const results: Result[] = [];
      for (const { query, params } of queries) results.push(await sql(query, params));
      return results;
    });
  return { run, transact, close };
}

/** The rows of a query whose values are never null. */
export async function rowsOf<Row extends string[]>(
  sql: Sql,
  query: string,
  params?: string[],
): Promise<Row[]> {
  return (await sql(query, params)).rows as Row[];
}
