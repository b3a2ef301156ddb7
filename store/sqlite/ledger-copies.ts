import { packBlock, unpackBlock, type StoredBlock } from './ledger-blocks.js';
import type { LocalStore } from './store.js';

/**
 * Removes the entries that a runner's retries wrote twice, since a block has no view to hide them.
 * The last attempt's entry stays: attempts may disagree on which of two copies was the duplicate.
 */
export function removeLedgerCopies(
  { database, writer }: LocalStore,
  { consumer, runId, inputs }: { consumer: string; runId: string; inputs: number },
): void {
  const own = 'FROM ledger_blocks WHERE consumer = ? AND run_id = ?';
  const entries: unknown = database
    .prepare(`SELECT TOTAL(entries) ${own}`)
    .pluck()
    .get(consumer, runId);
  if (Number(entries) <= inputs) return;
  const previous = database.prepare(`SELECT * ${own} AND _row < ? ORDER BY _row DESC LIMIT 1`);
  const before = (row: number) => previous.get(consumer, runId, row) as StoredBlock | undefined;
  const seen = new Set<string>();
  for (let stored = before(Infinity); stored; stored = before(stored._row)) {
    const kept = unpackBlock(stored).filter(({ source, position }) => {
      const place = `${position} ${source}`;
      return !seen.has(place) && seen.add(place);
    });
    if (kept.length === 0) writer.run('DELETE FROM ledger_blocks WHERE _row = ?', [stored._row]);
    else if (kept.length < stored.entries) {
      const { entries: count, block } = packBlock(kept);
      const update = 'UPDATE ledger_blocks SET entries = ?, block = ? WHERE _row = ?';
      writer.run(update, [count, block, stored._row]);
    }
  }
  writer.commit();
}
