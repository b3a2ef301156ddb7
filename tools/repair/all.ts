import { hasResults } from '../../contract/contract.js';
import { messageOf, UsageError } from '../../contract/errors.js';
import { readCatalog } from '../../store/catalog.js';
import type { Store } from '../../store/store.js';
import { repair, type RepairOptions } from './repair.js';
import type { RepairReport } from './report.js';

export interface RepairAllReport {
  /** False if a consumer failed, or refused a window. */
  ok: boolean;
  consumers: RepairReport[];
  /** Nothing of their repairs is visible. */
  failed: { consumer: string; message: string }[];
}

/** Repairs each consumer of the newest run that has numbers. One that fails does not stop the others. */
export async function repairAll(
  store: Store,
  options: Omit<RepairOptions, 'consumer'> = {},
): Promise<RepairAllReport> {
  const newest = (await readCatalog(store)).runs.at(-1);
  if (!newest) throw new UsageError(`${store.label} holds no run to repair.`);
  const names = newest.contract.consumers.filter(hasResults).map(({ name }) => name);
  if (names.length === 0) {
    throw new UsageError('Every consumer raises alerts, so there are no numbers to repair.');
  }
  const consumers: RepairReport[] = [];
  const errors = new Map<string, unknown>();
  for (const consumer of names) {
    try {
      consumers.push(await repair(store, { ...options, consumer }));
    } catch (error) {
      errors.set(consumer, error);
    }
  }
  const failed = [...errors].map(([consumer, error]) => ({ consumer, message: messageOf(error) }));
  // One cause for all, such as a missing file, is the command's own failure.
  const isShared = failed.every(({ message }) => message === failed[0]!.message);
  if (consumers.length === 0 && isShared) throw errors.get(names[0]!);
  return { ok: failed.length === 0 && consumers.every(({ ok }) => ok), consumers, failed };
}
