import { explainStoreError } from './database.js';
import { bound, type Database, type Statement } from './sqlite.js';

/** Writes in one transaction after another. */
export interface Transactions {
  /** Runs a statement, and begins a transaction if need be. */
  run(sql: string, values: readonly unknown[]): void;
  /**
   * The same, with the time as one more value before the others. It is read under the write lock,
   * so that `written_at` follows the order of commits.
   */
  runStamped(sql: string, values: readonly unknown[]): void;
  pragma(setting: string): void;
  commit(): void;
}

/** Does each thing before it returns. */
export class DirectTransactions implements Transactions {
  private readonly statements = new Map<string, Statement>();

  constructor(
    private readonly database: Database,
    private readonly label: string,
  ) {}

  run(sql: string, values: readonly unknown[]): void {
    this.inTransaction(() => this.execute(sql, values));
  }

  runStamped(sql: string, values: readonly unknown[]): void {
    this.inTransaction(() => this.execute(sql, [Date.now(), ...values]));
  }

  pragma(setting: string): void {
    this.database.pragma(setting);
  }

  commit(): void {
    if (this.database.isTransaction) this.run('COMMIT', []);
  }

  private inTransaction(action: () => void): void {
    try {
      if (!this.database.isTransaction) this.database.exec('BEGIN IMMEDIATE');
      action();
    } catch (error) {
      throw explainStoreError(error, this.label);
    }
  }

  private execute(given: string, parameters: readonly unknown[]): void {
    const [sql, values] = bound(given, parameters);
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    // Values with a NUL change the statement, in too many ways to keep them all.
    if (sql === given) this.statements.set(sql, statement);
    statement.run(...values);
  }
}
