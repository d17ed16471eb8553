import initSqlJs from "sql.js";

const SQLITE = await initSqlJs();

/**
 * A Durable Object's SQLite, which outlives the object. As on the platform, statements with no await between
 * them commit together. `onAppend` is given each row of the journal as it is written.
 */
export function openStorage(onAppend) {
  const database = new SQLITE.Database();
  const prepared = new Map();

  function exec(query, ...values) {
    if (query.startsWith("create ")) return void database.run(query);
    if (!prepared.has(query)) prepared.set(query, database.prepare(query));
    const statement = prepared.get(query);
    const rows = [];
    try {
      statement.bind(values);
      while (statement.step()) rows.push(statement.getAsObject());
    } finally {
      statement.reset();
    }
    if (query.startsWith("insert into journal")) onAppend(values[2]);
    return Object.assign(rows, { toArray: () => rows, one: () => rows[0] });
  }

  function transactionSync(work) {
    database.run("savepoint work");
    try {
      return work();
    } catch (error) {
      database.run("rollback to work");
      throw error;
    } finally {
      database.run("release work");
    }
  }

  return { sql: { exec }, transactionSync, close: () => database.close() };
}
