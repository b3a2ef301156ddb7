import type { Contract, WindowConsumer } from '../../contract/contract.js';
import type { FileContent } from '../../sources/files/known-file.js';
import type { PaneRow } from '../../store/panes.js';
import type { RowOf } from '../../store/relation.js';
import { versionsView } from '../../store/result-views.js';
import { select, selectAll, type Selection } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { INPUT_FILES, REPAIR_CONTRACTS, REPAIRED_EVENTS, REPAIRS } from '../../store/tables.js';
import { LATE_EVENTS } from '../../store/views.js';
import { without } from '../report.js';
import type { Lineage, WindowRange } from './lineage.js';

export type Version = PaneRow & { repair_id: string | null; written_at: number };
export type RepairedEvent = RowOf<typeof REPAIRED_EVENTS>;

const LATE_FACTS = {
  name: LATE_EVENTS.name,
  columns: without(LATE_EVENTS.columns, 'payload') as Omit<typeof LATE_EVENTS.columns, 'payload'>,
};
export type LateEvent = RowOf<typeof LATE_FACTS>;

export type Scope = WindowRange & Pick<Selection, 'equals'>;

export function selectionOf({ equals, fromMs, toMs }: Scope, own: Scope['equals'] = {}): Selection {
  return { equals: { ...own, ...equals }, range: { column: 'window_start', fromMs, toMs } };
}

/** Every visible row of a consumer, once, in no order. */
export function versionsOf(store: Store, consumer: WindowConsumer, scope: Scope) {
  return select(store, versionsView(consumer), selectionOf(scope)) as AsyncIterable<Version[]>;
}

/** The dead letters in order of arrival, without their payloads. */
export function lateEventsOf(store: Store, { consumer }: Lineage, scope: Scope) {
  const selection = selectionOf(scope, { consumer: consumer.name });
  return select(store, LATE_FACTS, { ...selection, orderBy: ['clock', 'source', '#position'] });
}

async function finishedRepairs(store: Store, { lineageId }: Lineage): Promise<Set<string>> {
  const rows = await selectAll(store, REPAIRS, { equals: { lineage_id: lineageId } });
  return new Set(rows.map((row) => row.repair_id));
}

/** The events that finished repairs dealt with. A row may come twice: see `distinctRepaired`. */
export async function* repairedEventsOf(store: Store, lineage: Lineage, scope: Scope) {
  const finished = await finishedRepairs(store, lineage);
  if (finished.size === 0) return;
  const own = { consumer: lineage.consumer.name, lineage_id: lineage.lineageId };
  for await (const page of select(store, REPAIRED_EVENTS, selectionOf(scope, own))) {
    yield page.filter((row) => finished.has(row.repair_id));
  }
}

/** Each file of a lineage's runs, as far as it has been read. */
export async function filesReadBy(store: Store, { facts }: Lineage): Promise<FileContent[]> {
  if (!(await store.has(INPUT_FILES))) return [];
  const latest = new Map<string, string>();
  for (const run_id of facts.keys()) {
    const rows = select(store, INPUT_FILES, {
      equals: { run_id },
      orderBy: ['records', 'written_at'],
    });
    await forEachRow(rows, ({ source, content }) => latest.set(`${run_id} ${source}`, content));
  }
  return [...latest.values()].map((content) => JSON.parse(content) as FileContent);
}

/** The mended contracts of a lineage's finished repairs, by repair. */
export async function repairContractsOf(
  store: Store,
  lineage: Lineage,
): Promise<Map<string, Contract>> {
  if (!(await store.has(REPAIR_CONTRACTS))) return new Map();
  const finished = await finishedRepairs(store, lineage);
  const rows = await selectAll(store, REPAIR_CONTRACTS, {
    equals: { lineage_id: lineage.lineageId },
  });
  const own = rows.filter((row) => finished.has(row.repair_id));
  return new Map(own.map((row) => [row.repair_id, JSON.parse(row.contract) as Contract]));
}

export function distinctRepaired(events: readonly RepairedEvent[]): RepairedEvent[] {
  return [...new Map(events.map((row) => [`${row.repair_id} ${row.input_id}`, row])).values()];
}

export function byRunAndVersion(a: Version, b: Version): number {
  return a.run_id === b.run_id ? a.version - b.version : a.run_id < b.run_id ? -1 : 1;
}

export async function forEachRow<Row>(pages: AsyncIterable<Row[]>, visit: (row: Row) => void) {
  for await (const page of pages) for (const row of page) visit(row);
}
