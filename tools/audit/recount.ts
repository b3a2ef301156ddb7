import type { Published, RunRows } from './run-rows.js';
import { difference, Totals, type BatchEvent } from './totals.js';

/**
 * Adds up a run's counted events for one key and window. In order of arrival, a version that counts
 * k events holds exactly the first k, so each version is compared as its k is reached.
 */
export class Recount {
  readonly totals: Totals;
  /** Kept until the caller knows that it has all the events. */
  readonly problems: string[] = [];
  private readonly waiting: Published[];
  private justReached: Published[] = [];

  constructor(
    private readonly rows: RunRows,
    private readonly isOrdered: boolean,
    private readonly nullIsZero: boolean,
  ) {
    this.totals = new Totals(rows.measures);
    this.waiting = rows.fired.toSorted((a, b) => b.events - a.events);
  }

  add(event: BatchEvent, clockMs: number | null): void {
    this.totals.add(event);
    if (!this.isOrdered) return;
    if (this.justReached.length > 0) {
      for (const { row } of this.justReached.splice(0)) {
        if (clockMs === null || row.emitted_at === null || row.emitted_at <= clockMs) continue;
        this.problems.push(`version ${row.version} lacks an event that had been counted by then`);
      }
    }
    const { waiting } = this;
    while (waiting.length > 0 && waiting[waiting.length - 1]!.events <= this.totals.events) {
      const published = waiting.pop()!;
      const { emitted_at: emittedAt, version } = published.row;
      this.justReached.push(published);
      this.compare(published);
      if (clockMs !== null && emittedAt !== null && emittedAt < clockMs) {
        this.problems.push(`version ${version} counts an event that arrived after it`);
      }
    }
  }

  /** Call it after the last event. */
  finish(): void {
    const last = this.rows.isClosed ? this.rows.fired.at(-1) : undefined;
    for (const published of this.waiting) {
      if (published === last || published.events > this.totals.events) {
        this.compare(published);
      }
    }
    if (last && this.isOrdered && last.events < this.totals.events) this.compare(last);
  }

  private compare({ row, figures }: Published): void {
    const problem = difference(figures, this.totals.figures(this.rows.measures), this.nullIsZero);
    if (problem) this.problems.push(`in version ${row.version}, ${problem}`);
  }
}
