import Database from "better-sqlite3";

/** A SQLite database as the statements that make it again, from one moment of it. */
export function dumpOf(path: string) {
  const db = new Database(path, { readonly: true });
  const column = (sql: string) => db.prepare(sql).pluck().all() as string[];
  db.exec("begin");
  const schema = column("select sql || ';' from sqlite_master where sql is not null order by rowid");
  const rows = column("select name from sqlite_master where type = 'table' order by rowid").flatMap((table) => {
    const values = column(`select name from pragma_table_info('${table}')`).map((name) => `quote("${name}")`);
    return column(`select 'INSERT INTO "${table}" VALUES (' || ${values.join(" || ', ' || ")} || ');' from "${table}"`);
  });
  db.close();
  return ["BEGIN;", ...schema, ...rows, "COMMIT;", ""].join("\n");
}
