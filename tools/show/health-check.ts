import { hasResults, type Consumer } from '../../contract/contract.js';
import { hasRevisions } from '../../contract/values.js';
import { plural, quoted } from '../../model/text.js';
import { formatDuration, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../model/time/duration.js';
import { countAmendments } from '../../store/amendments.js';
import { consumersNamed, newestShownRun, readCatalog } from '../../store/catalog.js';
import { selectAll } from '../../store/select.js';
import type { Store } from '../../store/store.js';
import { HEALTH, PARTITIONS } from '../../store/views.js';
import { healthAt, type Health } from './past-health.js';

export interface Thresholds {
  /** Percentages of the events received. */
  maxRejected: number;
  maxTooLate: number;
  /** The shares are of the events written in this much time, up to the last health sample. */
  overMs: number;
  stalledAfterMs: number;
}

export interface HealthProblem {
  consumer: string;
  check: 'stalled' | 'rejected' | 'too_late';
  message: string;
}

/** What is wrong with the consumers of the newest run, or with the one that is named. */
export async function checkHealth(
  store: Store,
  options: Partial<Thresholds> & { consumer?: string; nowMs?: number } = {},
): Promise<HealthProblem[]> {
  const { consumer: named, nowMs = Date.now(), maxRejected = 1, maxTooLate = 1 } = options;
  const { overMs = HOUR_MS, stalledAfterMs = 15 * MINUTE_MS } = options;
  const thresholds = { maxRejected, maxTooLate, overMs, stalledAfterMs };
  const catalog = await readCatalog(store);
  const newest = newestShownRun(catalog);
  const healths = await selectAll(store, HEALTH);
  const problems: HealthProblem[] = [];
  for (const { consumer, runs } of consumersNamed(catalog, named)) {
    if (named === undefined && runs.at(-1) !== newest) continue;
    const add = (check: HealthProblem['check'], message: string | undefined) =>
      message && problems.push({ consumer: consumer.name, check, message });
    const health = healths.find((row) => row.consumer === consumer.name);
    if (!health) {
      add('stalled', silence(null, nowMs - (runs.at(-1)?.writtenAtMs ?? nowMs), thresholds));
      continue;
    }
    if (health.state !== 'finished') {
      const silent = silence(health.state, nowMs - health.written_at, thresholds);
      add('stalled', silent ?? (await standstill(store, consumer, health, nowMs, thresholds)));
    }
    const before = await healthAt(store, health, health.written_at - thresholds.overMs);
    const since = (name: 'received' | 'rejected' | 'dropped' | 'diverted') =>
      health[name] - before[name];
    const excess = (count: number, limit: number, what: string) => {
      const share = (100 * count) / since('received');
      const all = plural(since('received'), 'event');
      return share > limit
        ? `${count} of ${all} (${Number(share.toPrecision(3))}%) were ${what}, and the limit is ${limit}%.`
        : undefined;
    };
    const rejected = excess(since('rejected'), thresholds.maxRejected, 'rejected');
    add('rejected', rejected && `${rejected} See \`show rejected\`.`);
    const amendments = hasRevisions(runs.at(-1)!.contract, consumer)
      ? (await countAmendments(store, consumer.name, health.written_at - overMs)).diverted
      : 0;
    const tooLate = excess(
      since('dropped') + since('diverted') - amendments,
      thresholds.maxTooLate,
      'too late',
    );
    add('too_late', tooLate && `${tooLate} See \`show partitions\` and \`tune\`.`);
  }
  return problems;
}

function silence(state: string | null, silentMs: number, { stalledAfterMs }: Thresholds) {
  if (silentMs <= stalledAfterMs) return undefined;
  const time = formatDuration(Math.ceil(silentMs / SECOND_MS) * SECOND_MS);
  return state === 'stopped'
    ? `The run was stopped ${time} ago. Run the same command to resume it.`
    : `Nothing has been written for ${time}. Check that the run is alive and can write.`;
}

/** The run writes, but its windows do not close. */
async function standstill(
  store: Store,
  consumer: Consumer,
  health: Health,
  nowMs: number,
  { stalledAfterMs }: Thresholds,
): Promise<string | undefined> {
  if (health.open_windows === null) {
    // This runner reports no watermark, so allow for the longest wait that is in order.
    if (!hasResults(consumer)) return undefined;
    const waitMs = stalledAfterMs + consumer.window.sizeMs + consumer.watermark.delayMs;
    const before = await healthAt(store, health, nowMs - waitMs);
    const earlier = await healthAt(store, health, nowMs - 2 * waitMs);
    const wasCounting = before.counted > earlier.counted;
    const isCounting = health.counted > before.counted;
    if (!wasCounting || !isCounting || before.first_answers !== health.first_answers) return;
    return `Events are counted, but no window has closed for ${formatDuration(waitMs)}. Check the runner's watermark.`;
  }
  const before = await healthAt(store, health, nowMs - stalledAfterMs);
  const hasMoved = !before.counted || before.watermark !== health.watermark;
  if (hasMoved || health.open_windows === 0) return undefined;
  const equals = { consumer: consumer.name, holding_watermark: true };
  const [holder] = await selectAll(store, PARTITIONS, { equals, limit: 1 });
  const cause = holder?.partition
    ? `Partition ${quoted(holder.partition)} holds it: check its sender, or set watermark.idleAfter.`
    : 'The input is silent or a backlog is being read. To close windows in silence, set idleAfter and whenAllIdle: advance.';
  const waiting = plural(health.open_windows, 'window');
  return `The watermark has not moved for ${formatDuration(stalledAfterMs)}, with ${waiting} open. ${cause}`;
}
