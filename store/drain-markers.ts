import { selectAll } from './select.js';
import type { Store } from './store.js';
import { DRAINS } from './tables.js';

/** A worker may go by what it read this long ago, so a drain waits for longer after its marker. */
export const MARKER_CACHE_MS = 10_000;

export async function isDraining(store: Store, runId: string): Promise<boolean> {
  return (await latestMarker(store, runId))?.draining ?? false;
}

/** Writes a run's marker, or withdraws it. */
export async function markDrain(
  store: Store,
  marker: { runId: string; jobId: string; draining: boolean },
): Promise<void> {
  const { runId: run_id, jobId: job_id, draining } = marker;
  const version = ((await latestMarker(store, run_id))?.version ?? 0) + 1;
  await store.append(DRAINS, [{ run_id, job_id, version, draining }]);
}

async function latestMarker(store: Store, runId: string) {
  const latest = { equals: { run_id: runId }, orderBy: ['-version'], limit: 1 };
  return (await selectAll(store, DRAINS, latest))[0];
}
