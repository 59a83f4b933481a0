import { closeSync, type FSWatcher, mkdirSync, openSync, realpathSync, watch, writeSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { type LimitNode, SqliteQueryCompiler } from "kysely";
import { withLock } from "../types/lock.js";
import { messageOf, Refusal } from "../types/refusal.js";
import { localChannel } from "./channel.js";
import type { JobRow } from "./schema.js";
import { type Compiled, compile, type Decoder, decoderOf, type Statement, statement } from "./statement.js";
import { type Channel, closed, type Session, type Store } from "./store.js";

const BUSY_TIMEOUT_MS = 60_000;

const jobById = statement<{ id: string }, JobRow>((db, p) => db.selectFrom("jobs").selectAll().where("id", "=", p.id));

/** `path` may be `:memory:`. */
export async function openSqlite(path: string, clock: () => number): Promise<Store> {
  try {
    const onDisk = path !== ":memory:";
    if (onDisk) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const db = new Database(path, { timeout: BUSY_TIMEOUT_MS });
    // A commit changes a few bytes in each of some ten pages, and logs the whole of them. Only a new file takes this.
    db.pragma("page_size = 2048");
    await switchToWal(db);
    db.pragma("synchronous = NORMAL");
    return onDisk
      ? new SqliteStore(db, clock, new Notifier(`${path}-bell`), localChannel(`${path}-live`))
      : new SqliteStore(db, clock, null);
  } catch (error) {
    const why = /bindings file|NODE_MODULE_VERSION/.test(messageOf(error))
      ? "better-sqlite3 is not built for this Node. Install Muster again, and let that package's install script run."
      : `${messageOf(error)}. Mend that, or set MUSTER_HOME to another folder.`;
    throw new Refusal("store_unavailable", `Cannot open ${path}: ${why}`);
  }
}

/** The switch does not wait for a busy database, and processes that start together all try it. */
async function switchToWal(db: Database.Database): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      db.pragma("journal_mode = WAL");
      return;
    } catch (error) {
      if (attempt === 100 || (error as { code?: string }).code !== "SQLITE_BUSY") throw error;
      await sleep(attempt);
    }
  }
}

class Compiler extends SqliteQueryCompiler {
  /** SQLite plans a statement anew each time that a bare `limit ?` is bound. */
  protected override visitLimit(node: LimitNode): void {
    super.visitLimit(node);
    this.append(" + 0");
  }
}

interface Prepared extends Compiled {
  statement: Database.Statement;
  /** Unset for a statement that gives no rows. */
  decode?: Decoder;
}

class SqliteStore implements Store {
  private readonly prepared = new WeakMap<object, Prepared>();
  private readonly control: Record<"write" | "read" | "commit" | "rollback" | "version", Database.Statement>;
  /** There is one connection, so transactions run one at a time. */
  private queue: Promise<unknown> = Promise.resolve();
  /** The same for every connection to one file. */
  private readonly lockKey: string | null;

  constructor(
    private readonly db: Database.Database,
    private readonly clock: () => number,
    private readonly notifier: Notifier | null,
    readonly channel?: Channel,
  ) {
    this.lockKey = db.memory ? null : `writing ${realpathSync(db.name)}`;
    this.control = {
      write: db.prepare("begin immediate"),
      read: db.prepare("begin"),
      commit: db.prepare("commit"),
      rollback: db.prepare("rollback"),
      version: db.prepare("pragma data_version").pluck(),
    };
  }

  write<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const { lockKey } = this;
    const write = (): Promise<T> => this.transact(this.control.write, work);
    // SQLite waits by blocking the thread, so it must never wait for another connection of this process.
    return this.enqueue(lockKey ? () => withLock(lockKey, write) : write);
  }

  read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.enqueue(() => this.transact(this.control.read, work));
  }

  listen(listener: () => void): () => void {
    let seen = this.control.version.get();
    // The version moves only when another connection commits, so this process does not wake itself.
    const check = async (): Promise<void> => {
      const version = this.db.open ? this.control.version.get() : seen;
      if (version === seen) return;
      seen = version;
      listener();
    };
    return this.notifier?.listen(() => void this.enqueue(check).catch(() => {})) ?? (() => {});
  }

  close(): Promise<void> {
    return this.enqueue(async () => {
      if (!this.db.open) return;
      this.notifier?.close();
      this.channel?.close();
      this.db.close();
    });
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private async transact<T>(begin: Database.Statement, work: (session: Session) => Promise<T>): Promise<T> {
    if (!this.db.open) throw closed();
    let announced = false;
    begin.run();
    try {
      const result = await work({
        now: this.clock(),
        run: async (statement, params) => this.execute(statement, params),
        // A writer holds the whole database, so there is nothing more to lock.
        lockJob: async (id) => this.execute(jobById, { id })[0],
        lock: async () => {},
        announce: async () => {
          announced = true;
        },
      });
      this.control.commit.run();
      if (announced) this.notifier?.notify();
      return result;
    } catch (error) {
      if (this.db.inTransaction) this.control.rollback.run();
      throw error;
    }
  }

  private execute<Params, Row>(source: Statement<Params, Row>, params: Params): Row[] {
    const { statement, bind, decode } = this.prepared.get(source) ?? this.prepare(source);
    if (decode) return (statement.all(bind(params)) as unknown[][]).map(decode<Row>);
    statement.run(bind(params));
    return [];
  }

  private prepare(source: Pick<Statement<never, never>, "build">): Prepared {
    const compiled = compile(source.build(), new Compiler());
    const statement = this.db.prepare(compiled.sql);
    const columns = (): string[] => statement.columns().map(({ name }) => name);
    const prepared = { ...compiled, statement, ...(statement.reader && { decode: decoderOf(columns()) }) };
    if (statement.reader) statement.raw();
    this.prepared.set(source, prepared);
    return prepared;
  }
}

/** Notifications this close together are one, which bounds the cost for a busy writer and the delay for a listener. */
const GAP_MS = 20;

/** A file that processes on one host touch to wake each other, since SQLite has no notifications. */
class Notifier {
  private readonly file: number;
  private gap: NodeJS.Timeout | undefined;
  private pending = false;

  constructor(private readonly path: string) {
    this.file = openSync(path, "w", 0o600);
  }

  notify(): void {
    this.pending = true;
    if (this.gap) return;
    this.touch();
    this.gap = setTimeout(() => {
      this.gap = undefined;
      if (this.pending) this.notify();
    }, GAP_MS).unref();
  }

  listen(listener: () => void): () => void {
    let watcher: FSWatcher | undefined;
    try {
      watcher = watch(this.path, { persistent: false }, listener).on("error", () => watcher?.close());
    } catch {
      // The system has run out of watches. A notification is only a hint, and the sweep finds what it would have told.
    }
    return () => watcher?.close();
  }

  close(): void {
    clearTimeout(this.gap);
    if (this.pending) this.touch();
    closeSync(this.file);
  }

  private touch(): void {
    this.pending = false;
    try {
      writeSync(this.file, "!", 0);
    } catch {
      // A full disk must not turn a commit that succeeded into an error.
    }
  }
}
