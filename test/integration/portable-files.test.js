import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { connect } from '../../dist/store/index.js';
import { batchTotals, shownTotals } from '../support/batch-totals.js';
import { CALENDAR, expectedCounts, shownCounts, WINTER } from '../support/calendar-run.js';
import { ROOT, workspace } from '../support/cli.js';
import { assertRetail, retailReceipts, withRetail } from '../support/retail.js';
import { pick } from '../support/run.js';
import { assertShop, ENRICH, enveloped, RECEIPTS, SHOP } from '../support/shop.js';
import { childrenOf } from '../support/processes.js';
import { WRITERS } from './faulty-proxy.js';
import { onRunner, startBeside } from './portable.js';
import { startFlink } from './servers/flink.js';
import { startPrism } from './servers/prism.js';
import { bigQueryEmulator } from './servers/tools.js';

const CONTRACT = {
  events: { time: 'event_time', arrival: 'arrival_time', id: 'id' },
  watermark: { delay: '10s' },
  consumers: {
    sales: {
      key: 'key',
      window: '1m',
      allowedLateness: '2m',
      earlyEvery: { events: 100 },
      sink: 'additive',
      measures: { count: 'count', total: 'sum(value)' },
    },
  },
};

/** A workspace with the contract and that many events, in no order and some of them twice. */
async function withEvents(t, count) {
  const space = workspace(t);
  const generate = [join(ROOT, 'bench/generate.js'), String(count), '1', '50'];
  space.write('events.jsonl', execFileSync(process.execPath, generate, { maxBuffer: 2 ** 30 }));
  space.write('contract.json', CONTRACT);
  return { ...space, totals: await batchTotals(join(space.dir, 'events.jsonl')) };
}

function startRun(server, { dir }, ...more) {
  const args = ['run', 'contract.json', '--input', 'events.jsonl', ...onRunner(server), ...more];
  return startBeside(server, args, dir);
}

async function succeeded({ done }) {
  const result = await done;
  assert.equal(result.status, 0, result.stderr);
  return result;
}

/** The totals are the batch's, and the counts and the ledger account for each event once. */
function assertExact({ ok, show, totals }, received) {
  const counted = totals.reduce((sum, [, , count]) => sum + count, 0);
  const results = show('results');
  assert.deepEqual(shownTotals(results), totals);
  assert.deepEqual([...new Set(results.map(({ status }) => status))], ['final']);
  assert.deepEqual(
    pick(show('health'), 'received', 'counted', 'duplicate', 'behind_watermark', 'late_accepted'),
    [[received, counted, received - counted, null, null]],
  );
  const ledger = show('ledger');
  assert.equal(ledger.length, received);
  assert.equal(ledger.filter(({ fate }) => fate === 'counted').length, counted);
  assert.equal(JSON.parse(ok(['audit', '--format', 'json']).stdout).consumers[0].exact, counted);
  return counted;
}

/** Starts an emulator in the runner's network namespace, with an empty dataset for each writer. */
async function bigQueryBeside(t, server) {
  // The namespace has no network to install it from.
  bigQueryEmulator();
  const emulator = new URL('servers/bigquery.js', import.meta.url);
  const script = `const server = await (await import('${emulator}')).startBigQuery();
    const datasets = await Promise.all(${JSON.stringify(WRITERS)}.map(server.createDataset));
    console.log(JSON.stringify({ ...server, datasets }));
    process.stdin.on('end', server.stop).resume();`;
  const [program, ...args] = server.inside([process.execPath, '--input-type=module', '-e', script]);
  const host = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => host.stdin.end());
  return JSON.parse(await once(host.stdout, 'data'));
}

/** Starts the runner, and adds the tests that every runner must pass alike. */
function fileRuns(start) {
  const runner = {};
  before(async () => (runner.server = await start()));
  after(() => runner.server?.stop());

  test('a file gives the batch totals and right counters, with a bundle over 4 MB', async (t) => {
    const events = 20_000;
    const space = await withEvents(t, events);
    const run = startRun(runner.server, space, '--parallelism', '2', '--verbose');
    const { stderr } = await succeeded(run);
    assert.match(stderr, /Nothing is late in a bounded file/);
    const counted = assertExact(space, events);
    const counters = JSON.parse(/^Beam counters: (.*)$/m.exec(stderr)[1]);
    assert.equal(counters.diverted, 0);
    assert.deepEqual(Object.fromEntries(Object.entries(counters).filter(([, count]) => count)), {
      received: events,
      counted,
      duplicate: events - counted,
      first_answers: space.totals.length,
    });
  });

  test('workers get the transform with the job, and compute as the direct runner does', async (t) => {
    const space = workspace(t);
    space.write('enrich.js', ENRICH);
    space.write('contract.json', SHOP);
    space.write('events.jsonl', RECEIPTS.map(enveloped));
    await succeeded(startRun(runner.server, space));
    assertShop(space);
  });

  test('a single message over 4 MB, bad input and silences all arrive', async (t) => {
    const space = workspace(t);
    space.write('contract.json', {
      events: { time: 't', timeFormat: 'seconds' },
      consumers: { all: { window: '1h' }, silent: { key: 'k', absence: '5s' } },
    });
    // Each is under the limit of a record, and a runner that does not combine early groups them.
    const large = Array.from({ length: 6 }, (_, t) => ({ k: 'a', t, pad: 'x'.repeat(900_000) }));
    space.write('events.jsonl', [...large, { k: 'b', t: 1 }, { k: 'b', t: 20 }, { k: 'c' }]);
    await succeeded(startRun(runner.server, space));
    assert.deepEqual(pick(space.show('results'), 'count'), [[8]]);
    assert.deepEqual(pick(space.show('rejected'), 'position', 'reason'), [[9, 'missing_time']]);
    assert.deepEqual(pick(space.show('alerts'), 'key', 'state').sort(), [
      ['a', 'open'],
      ['b', 'resolved'],
    ]);
  });

  test('weeks, months and business days are local ones, and roll up to final rows', async (t) => {
    const space = workspace(t);
    space.write('contract.json', CALENDAR);
    space.write('events.jsonl', WINTER.toReversed());
    await succeeded(startRun(runner.server, space));
    assert.deepEqual(shownCounts(space.show('results')), expectedCounts(WINTER));
    const months = pick(space.show('results', '--consumer', 'monthly'), 'count').flat();
    assert.deepEqual(pick(space.show('rolling'), 'count', 'status'), [
      ...months.map((count, at) => [count + (months[at - 1] ?? 0), 'final']),
      [months.at(-1), 'provisional'],
    ]);
    space.ok(['audit', '--input', 'events.jsonl']);
  });

  test('retail billing is right once its amendments are repaired', async (t) => {
    const space = workspace(t);
    const receipts = retailReceipts(1500);
    const run = [...withRetail(space, receipts), ...onRunner(runner.server), '--parallelism', '2'];
    await succeeded(startBeside(runner.server, run, space.dir));
    space.ok(['audit']);
    space.ok(['repair']);
    assertRetail(space.show('results'), receipts);
    space.ok(['audit', '--input', 'receipts.jsonl', '--contract', 'contract.yaml']);
  });

  test("a bundle's error reaches the user", async (t) => {
    const space = await withEvents(t, 100);
    space.ok(['run', 'contract.json', '--input', 'events.jsonl']);
    // Only the workers write the ledger.
    const database = connect(join(space.dir, 'latemark.db'));
    database.exec(
      "CREATE TRIGGER refuse BEFORE INSERT ON ledger_blocks BEGIN SELECT RAISE(ABORT, 'no room'); END",
    );
    database.close();
    const { status, stderr } = await startRun(runner.server, space, '--fresh').done;
    assert.equal(status, 1);
    assert.match(stderr, /ended as FAILED.*no room/s);
  });

  test('a file that is damaged at its end is refused before the job', async (t) => {
    const space = await withEvents(t, 20_000);
    const whole = gzipSync(readFileSync(join(space.dir, 'events.jsonl')));
    space.write('events.jsonl', whole.subarray(0, -100));
    const { status, stderr } = await startRun(runner.server, space).done;
    assert.equal(status, 1);
    assert.match(stderr, /^latemark: events\.jsonl is a damaged or unfinished gzip file/);
  });

  test('workers that write to BigQuery give the batch totals', async (t) => {
    const { datasets, endpoint, grpcEndpoint } = await bigQueryBeside(t, runner.server);
    for (const writer of WRITERS) {
      await t.test(`by ${writer}`, async (t) => {
        const reading = ['--bigquery', datasets.pop(), '--bigquery-endpoint', endpoint];
        const writing = ['--bigquery-writer', writer, '--bigquery-grpc-endpoint', grpcEndpoint];
        const space = await withEvents(t, 500);
        await succeeded(
          startRun(runner.server, space, '--parallelism', '2', ...reading, ...writing),
        );
        const show = ['show', 'results', '--format', 'jsonl', ...reading];
        const { stdout } = await succeeded(startBeside(runner.server, show));
        const lines = stdout.trim().split('\n');
        assert.deepEqual(shownTotals(lines.map((line) => JSON.parse(line))), space.totals);
      });
    }
  });
  return runner;
}

/** Resolves once the workers have written some of the ledger. */
async function ledgerBegun(path) {
  for (; ; await sleep(10)) {
    if (!existsSync(`${path}-wal`)) continue;
    const database = connect(path, { readOnly: true });
    const hasTable = database
      .prepare("SELECT 1 FROM sqlite_schema WHERE name = 'ledger_blocks'")
      .get();
    const hasBlock = hasTable && database.prepare('SELECT 1 FROM ledger_blocks').get();
    database.close();
    if (hasBlock) return;
  }
}

/** Kills a run's workers in the middle of their writes. */
async function killWorkers(run, { dir }) {
  const ended = run.done.then(({ stderr }) => assert.fail(`The run ended first: ${stderr}`));
  await Promise.race([ledgerBegun(join(dir, 'latemark.db')), ended]);
  const workers = childrenOf(run.pid);
  assert.notEqual(workers.length, 0);
  for (const pid of workers) process.kill(pid, 'SIGKILL');
}

describe('on Flink', () => {
  const runner = fileRuns(startFlink);

  test('a bundle may give more output than Flink reads before its end', async (t) => {
    const space = workspace(t);
    space.write('contract.json', {
      events: { time: 't', timeFormat: 'seconds' },
      consumers: { all: { window: '1h' } },
    });
    // Flink queues 100 messages, and a worker sends one for each MiB.
    const events = Array.from({ length: 300 }, (_, t) => ({ t, pad: 'x'.repeat(600_000) }));
    space.write('events.jsonl', events);
    await succeeded(startRun(runner.server, space, '--parallelism', '2'));
    assert.deepEqual(pick(space.show('results'), 'count'), [[300]]);
  });

  test('a killed worker is replaced, and each event still counts once', async (t) => {
    const events = 20_000;
    const space = await withEvents(t, events);
    // Beam passes retries on to Flink only for a streaming job.
    const retries = [
      'streaming=true',
      'number_of_execution_retries=3',
      'execution_retry_delay=1000',
    ];
    const options = retries.flatMap((option) => ['--pipeline-option', option]);
    const run = startRun(runner.server, space, '--parallelism', '1', ...options);
    await killWorkers(run, space);
    await succeeded(run);
    assertExact(space, events);
  });
});

describe('on Prism', () => {
  const runner = fileRuns(startPrism);

  test('a killed worker fails the run, since Prism does not retry', async (t) => {
    const space = await withEvents(t, 20_000);
    const run = startRun(runner.server, space);
    await killWorkers(run, space);
    const { status, stderr } = await run.done;
    assert.equal(status, 1);
    assert.match(stderr, /ended as FAILED/);
    assert.deepEqual(pick(space.show('health'), 'state'), [['stopped']]);
  });
});
