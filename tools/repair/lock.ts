import { RunError } from '../../contract/errors.js';
import { MINUTE_MS } from '../../model/time/duration.js';
import { formatTime } from '../../model/time/time-text.js';
import { selectAll } from '../../store/select.js';
import { lockStore } from '../../store/sqlite/lock.js';
import { LocalStore } from '../../store/sqlite/store.js';
import type { Store } from '../../store/store.js';
import { REPAIR_LEASES } from '../../store/tables.js';

const LEASE_MS = 5 * MINUTE_MS;
/** A holder gives up this long before a rival would take over, since their clocks may differ. */
const MARGIN_MS = MINUTE_MS;

export interface RepairLock {
  /** Throws unless the lock has been held without a break. Call it just before the commit. */
  confirm(): Promise<void>;
  release(): Promise<void>;
}

export async function lockForRepair(
  store: Store,
  lineageId: string,
  repairId: string,
): Promise<RepairLock> {
  if (!(store instanceof LocalStore)) return takeLease(store, lineageId, repairId);
  const release = store.isInMemory ? undefined : lockStore(store.label, 'repair');
  return { confirm: () => Promise.resolve(), release: () => Promise.resolve(release?.()) };
}

/**
 * A lock made of appends. Each repair writes its claim and then reads the others', so of two that
 * overlap at least one sees its rival and stands down. A killed repair's claim runs out.
 */
export async function takeLease(
  store: Store,
  lineageId: string,
  repairId: string,
  now = Date.now,
): Promise<RepairLock> {
  let renewal = 0;
  let heldUntilMs = Infinity;
  const write = (expires_at: number) =>
    store.append(REPAIR_LEASES, [
      { repair_id: repairId, lineage_id: lineageId, renewal: ++renewal, expires_at },
    ]);
  const renew = async () => {
    const expiresMs = now() + LEASE_MS;
    await write(expiresMs);
    if (now() < heldUntilMs) heldUntilMs = expiresMs - MARGIN_MS;
  };
  // A renewal or a release that fails only lets the lease run out, which `confirm` notices.
  const ignore = () => undefined;
  const timer = setInterval(() => void renew().catch(ignore), MINUTE_MS).unref();
  const release = () => {
    clearInterval(timer);
    return write(now()).catch(ignore);
  };
  try {
    await renew();
    const claims = await selectAll(store, REPAIR_LEASES, {
      equals: { lineage_id: lineageId },
      orderBy: ['renewal'],
    });
    const latest = new Map(claims.map((claim) => [claim.repair_id, claim.expires_at]));
    latest.delete(repairId);
    const rivalUntilMs = [...latest.values()].find((expiresMs) => expiresMs > now());
    if (rivalUntilMs !== undefined) {
      throw new RunError(
        `Another repair is using ${store.label}. Try again when it ends; if it was killed, after ${formatTime(rivalUntilMs)}.`,
      );
    }
  } catch (error) {
    await release();
    throw error;
  }
  return {
    release,
    async confirm() {
      await renew();
      if (now() < heldUntilMs) return;
      throw new RunError('The repair lost its lease, so none of it is visible. Run it again.');
    },
  };
}
