import {
  byKind,
  type Consumer,
  type Contract,
  type WindowConsumer,
} from '../../contract/contract.js';
import type { FileContent } from '../../sources/files/known-file.js';
import type { StoredConsumer } from '../../store/catalog.js';
import { LATE_EVENT_FACTS } from '../../store/late-views.js';
import type { PaneRow } from '../../store/panes.js';
import type { RowOf } from '../../store/relation.js';
import { versionsView } from '../../store/result-views.js';
import { forEachRow, selectAll, selectPages, type Selection } from '../../store/select.js';
import type { LedgerFilter, Store } from '../../store/store.js';
import { INPUT_FILES, REPAIR_CONTRACTS, REPAIRED_EVENTS, REPAIRS } from '../../store/tables.js';
import type { Selectable } from '../../store/views.js';
import { rangeIn, widened, type WindowRange } from '../../store/window-range.js';

export type Version = PaneRow & { repair_id: string | null; written_at: number };
export type RepairedEvent = RowOf<typeof REPAIRED_EVENTS>;

export type LateEvent = RowOf<typeof LATE_EVENT_FACTS>;

export type Scope = WindowRange & Pick<Selection, 'equals'>;

export function selectionOf(scope: Scope, own: Scope['equals'] = {}): Selection {
  return { equals: { ...own, ...scope.equals }, ranges: { window_start: rangeIn(scope) } };
}

const REPAIRED_BY_WINDOW = {
  name: REPAIRED_EVENTS.name,
  columns: REPAIRED_EVENTS.columns,
  narrowed: {
    by: ['window_start'],
    sql: (sql, where) => `SELECT * FROM ${sql.byWindow(REPAIRED_EVENTS)} WHERE ${where}`,
  },
} as const satisfies Selectable;

export function distinctRepaired(events: readonly RepairedEvent[]): RepairedEvent[] {
  return [...new Map(events.map((row) => [`${row.repair_id} ${row.input_id}`, row])).values()];
}

/** Names an event that a repair counted, for the row that removes it. Files reuse their line numbers. */
export function holdingOf({ repair_id, input_id }: RepairedEvent): string {
  return `${repair_id}:${input_id}`;
}

export function windowSizeOf(consumer: Consumer): number {
  return byKind(consumer, { window: ({ window }) => window.sizeMs, absence: () => 0 });
}

export function byRunAndVersion(a: Version, b: Version): number {
  return a.run_id === b.run_id ? a.version - b.version : a.run_id < b.run_id ? -1 : 1;
}

/** The stored rows of one consumer's newest lineage. */
export class LineageTables {
  constructor(
    readonly store: Store,
    private readonly of: StoredConsumer,
  ) {}

  ledger(filter: Omit<LedgerFilter, 'consumer' | 'lineageId'> = {}) {
    const { consumer, lineageId } = this.of;
    return this.store.ledger({ consumer: consumer.name, lineageId, ...filter });
  }

  /** The windows that hold any time within `marginMs` of those of the range. */
  around(range: WindowRange, marginMs: number): WindowRange {
    const sizeMs = windowSizeOf(this.of.consumer);
    return widened(range, marginMs + sizeMs, marginMs + sizeMs);
  }

  /** Every visible row of a consumer that has results, once, in no order. */
  versions(scope: Scope) {
    const view = versionsView(this.of.consumer as WindowConsumer);
    return selectPages(this.store, view, selectionOf(scope)) as AsyncIterable<Version[]>;
  }

  /** The dead letters in order of arrival, without their payloads. */
  lateEvents(scope: Scope) {
    const selection = selectionOf(scope, { consumer: this.of.consumer.name });
    const orderBy = ['clock', 'source', '#position'];
    return selectPages(this.store, LATE_EVENT_FACTS, { ...selection, orderBy });
  }

  /** The events that finished repairs dealt with. A row may come twice: see `distinctRepaired`. */
  async *repairedEvents(scope: Scope) {
    const finished = await this.finishedRepairs();
    if (finished.size === 0) return;
    const own = { consumer: this.of.consumer.name, lineage_id: this.of.lineageId };
    for await (const page of selectPages(this.store, REPAIRED_BY_WINDOW, selectionOf(scope, own))) {
      yield page.filter((row) => finished.has(row.repair_id));
    }
  }

  /** The mended contracts of the finished repairs, by repair. */
  async repairContracts(): Promise<Map<string, Contract>> {
    if (!(await this.store.has(REPAIR_CONTRACTS))) return new Map();
    const finished = await this.finishedRepairs();
    const equals = { lineage_id: this.of.lineageId };
    const rows = await selectAll(this.store, REPAIR_CONTRACTS, { equals });
    const own = rows.filter((row) => finished.has(row.repair_id));
    return new Map(own.map((row) => [row.repair_id, JSON.parse(row.contract) as Contract]));
  }

  /** Each file of the runs, as far as it has been read. */
  async filesRead(): Promise<FileContent[]> {
    if (!(await this.store.has(INPUT_FILES))) return [];
    const latest = new Map<string, string>();
    for (const run_id of new Set(this.of.runs.map(({ runId }) => runId))) {
      const selection = { equals: { run_id }, orderBy: ['records', 'written_at'] };
      const rows = selectPages(this.store, INPUT_FILES, selection);
      await forEachRow(rows, ({ source, content }) => latest.set(`${run_id} ${source}`, content));
    }
    return [...latest.values()].map((content) => JSON.parse(content) as FileContent);
  }

  private async finishedRepairs(): Promise<Set<string>> {
    const equals = { lineage_id: this.of.lineageId };
    return new Set((await selectAll(this.store, REPAIRS, { equals })).map((row) => row.repair_id));
  }
}
