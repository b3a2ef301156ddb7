// node bench/latency.js [SECONDS] [EVENTS_PER_SECOND]
// The time from a late event's publication, through Pub/Sub's emulator, to its revision being
// readable in the local store. Exits 1 if the 99th percentile is over a second.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../dist/store/index.js';
import { startPubSub } from '../test/integration/servers/pubsub.js';
import { start } from '../test/support/kill.js';
import { emptyStore, WORK } from './measure.js';

const [seconds = 60, rate = 2000] = process.argv.slice(2).map(Number);
/** Longer than the wait for a backlog, before which no event is late. */
const WARM_UP_MS = 70_000;
const LATE_SHARE = 0.02;
const TARGET_MS = 1000;

const [contract, path] = [join(WORK, 'latency.json'), emptyStore('latency')];
const sales = {
  key: 'key',
  window: '10s',
  allowedLateness: '2m',
  measures: { total: 'sum(value)' },
};
const events = { time: 'time', id: 'id' };
writeFileSync(
  contract,
  JSON.stringify({ events, watermark: { delay: '2s' }, consumers: { sales } }),
);

const pubsub = await startPubSub();
const channel = await pubsub.channel();
const run = start(['run', contract, '--subscription', channel.subscription, '--store', path]);
process.once('exit', () => run.child.kill('SIGKILL'));
const revisionsAfter = await run.until('the store', () => {
  try {
    const sql = "SELECT rowid AS row, key FROM panes_sales WHERE rowid > ? AND timing = 'LATE'";
    return connect(path, { readOnly: true }).prepare(sql);
  } catch {
    return undefined;
  }
});

/** When each late event was handed to the client. Its key is its own, so its row is known. */
const waiting = new Map();
const latencies = [];
let lastRow = 0;
const reading = setInterval(() => {
  for (const { row, key } of revisionsAfter.all(lastRow)) {
    if (waiting.has(key)) latencies.push(performance.now() - waiting.get(key));
    waiting.delete(key);
    lastRow = row;
  }
}, 5);

const startMs = performance.now();
const requests = [];
let sent = 0;
for (let atMs = 0; atMs < WARM_UP_MS + seconds * 1000; atMs = performance.now() - startMs) {
  const batch = [];
  for (; sent < (atMs * rate) / 1000; sent++) {
    const isLate = sent % (1 / LATE_SHARE) === 0;
    const key = isLate ? `late-${sent}` : `store-${sent % 1000}`;
    batch.push({ id: sent, key, time: Date.now() - (isLate ? 60_000 : 0), value: sent % 97 });
    if (isLate && atMs >= WARM_UP_MS) waiting.set(key, performance.now());
  }
  if (batch.length > 0) requests.push(channel.publish(batch));
  await sleep(10);
}
await Promise.all(requests);
await run.until('every revision', () => waiting.size === 0);
clearInterval(reading);
await run.stop();
await pubsub.stop();

latencies.sort((a, b) => a - b);
const percentile = (share) => Math.round(latencies[Math.ceil(latencies.length * share) - 1]);
console.log('| Events/s | Seconds | Late events | p50 ms | p99 ms | Largest ms |');
console.log(
  `| ${[rate, seconds, latencies.length, ...[0.5, 0.99, 1].map(percentile)].join(' | ')} |`,
);
if (percentile(0.99) > TARGET_MS) {
  console.error(`The 99th percentile is over ${TARGET_MS} ms.`);
  process.exitCode = 1;
}
