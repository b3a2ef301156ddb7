import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { showRows } from '../../dist/index.js';
import { BigQueryStore, parseDataset } from '../../dist/store/index.js';
import { workspace } from '../support/cli.js';
import { killRepeatedly, seeded, start } from '../support/kill.js';
import { assertSumHolds, stored, storedSoFar } from '../support/stored.js';
import { startBigQuery } from './servers/bigquery.js';
import { startLink } from './servers/grpc-link.js';
import { startPubSub } from './servers/pubsub.js';

const measures = { count: 'count', total: 'sum(v)' };
const WINDOWS = {
  key: 'k',
  window: '10s',
  earlyEvery: { events: 40 },
  allowedLateness: '10s',
  measures,
};
const CONTRACT = {
  // With no id field, only the message id can tell a redelivery.
  events: { time: 't' },
  consumers: { totals: WINDOWS, deltas: { ...WINDOWS, sink: 'additive' } },
};

let pubsub, bigquery;
before(async () => ([pubsub, bigquery] = await Promise.all([startPubSub(), startBigQuery()])));
after(() => Promise.all([pubsub.stop(), bigquery.stop()]));

/** Publishes until it is stopped. Some events are late, some too late and some unusable. */
function keepPublishing(channel, isPaused) {
  const random = seeded(11);
  const sent = new Map();
  let isStopped = false;
  const done = (async () => {
    while (!isStopped) {
      const events = Array.from({ length: 4 }, () => ({
        t: random() < 0.02 ? 'never' : Date.now() - Math.floor(random() ** 5 * 60_000),
        k: `k${Math.floor(random() * 3)}`,
        v: Math.floor(random() * 1000),
      }));
      (await channel.publish(events)).forEach((id, at) => sent.set(id, events[at]));
      do await sleep(100);
      while (isPaused() && !isStopped);
    }
    return sent;
  })();
  return () => ((isStopped = true), done);
}

/** Kills a run twenty times while events are published, then lets it read them all. */
async function crashAndRecover(t, flags, seed) {
  const space = workspace(t);
  const channel = await pubsub.channel();
  const contract = space.write('c.json', CONTRACT);
  const source = ['--subscription', channel.subscription, '--backlog-wait', '2s'];
  const args = ['run', contract, ...source, ...flags];
  const link = await startLink(pubsub.port);
  t.after(link.close);
  const launch = () => start(args, { cwd: space.dir, env: { ...bigquery.env, ...link.env } });
  let launchedMs = Date.now();
  // On a busy machine each message may be old when it is read, which holds the watermark.
  const stopPublishing = keepPublishing(channel, () => Date.now() - launchedMs > 40_000);
  t.after(stopPublishing);
  const health = async () => (await storedSoFar(space, 'health'))[0];
  const entries = async () => (await storedSoFar(space, 'ledger', { consumer: 'totals' })).length;
  let before;
  await killRepeatedly({
    seed,
    jitterMs: 400,
    async launch() {
      before = { entries: await entries(), ...(await health()) };
      launchedMs = Date.now();
      return launch();
    },
    // Two attempts live until the watermark moves, so that the kills find windows in every state.
    async isDue(attempt) {
      await sleep(100);
      if (attempt % 10 > 0) return (await entries()) > before.entries;
      return ((await health())?.watermark ?? 0) > (before.watermark ?? 0);
    },
  });
  const run = launch();
  t.after(() => run.child.kill('SIGKILL'));
  const sent = await stopPublishing();
  await run.until('every event', async () => (await entries()) >= sent.size);
  // Once the watermark moves, every lease of the killed runs has ended.
  const last = { t: Date.now(), k: 'last', v: 0 };
  sent.set((await channel.publish([last]))[0], last);
  await run.until('a watermark', async () => (await health()).watermark >= last.t);
  const { status, stderr } = await run.stop();
  assert.equal(status, 0, stderr);
  return { space, sent };
}

async function assertAccountedOnce(show, sent) {
  for (const consumer of Object.keys(CONTRACT.consumers)) {
    const ledger = await show('ledger', { consumer });
    assert.deepEqual(ledger.map(({ position }) => position).sort(), [...sent.keys()].sort());
    const [health] = await show('health', { consumer });
    assertSumHolds(health);
    assert.equal(health.received, sent.size);
    for (const fate of ['counted', 'diverted', 'rejected']) {
      assert.equal(ledger.filter((entry) => entry.fate === fate).length, health[fate]);
      assert.ok(health[fate] > 0, fate);
    }
    assert.equal((await show('late', { consumer })).length, health.diverted);

    const sums = new Map();
    for (const { position } of ledger.filter(({ fate }) => fate === 'counted')) {
      const { t, k, v } = sent.get(position);
      const window = `${k} ${t - (t % 10_000)}`;
      const [count, total] = sums.get(window) ?? [0, 0];
      sums.set(window, [count + 1, total + v]);
    }
    const results = await show('results', { consumer });
    const closed = results.filter(({ window_end }) => window_end + 10_000 <= health.watermark);
    const isClosed = (window) => Number(window.split(' ')[1]) + 20_000 <= health.watermark;
    assert.ok(closed.length > 6 && closed.every(({ status }) => status === 'final'));
    assert.deepEqual(
      new Map(closed.map((row) => [`${row.key} ${row.window_start}`, [row.count, +row.total]])),
      new Map([...sums].filter(([window]) => isClosed(window))),
    );
  }
}

describe('after twenty kill -9s, every message is accounted for once', { concurrency: 2 }, () => {
  test('in the local store', async (t) => {
    const { space, sent } = await crashAndRecover(t, [], 1);
    await assertAccountedOnce((what, filter) => stored(space, what, filter), sent);
  });

  test('in BigQuery', async (t) => {
    const dataset = await bigquery.createDataset();
    const { sent } = await crashAndRecover(t, ['--bigquery', dataset], 2);
    const store = new BigQueryStore(parseDataset(dataset, bigquery.endpoint));
    t.after(() => store.close());
    await assertAccountedOnce((what, filter) => showRows(store, what, filter), sent);
  });
});
