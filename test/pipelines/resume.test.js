import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { LocalStore, runLocally } from '../../dist/index.js';
import { generate } from '../../dist/sources/index.js';
import { scriptedSource } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { folder, lines } from '../support/folder.js';
import { batchOf, contractOf, pick, runEvents } from '../support/run.js';
import { EVERY_PATH } from '../support/stored.js';

const EVENTS = { time: 't', timeFormat: 'millis', id: 'id', partition: 'p' };
const MAIN = { key: 'k', window: '10ms', measures: { count: 'count', total: 'sum(v)' } };
const at = (t, more) => ({ t, id: `e${t}`, k: 'a', v: 1, ...more });
const contractWith = (main, more = {}) => ({
  events: EVENTS,
  ...more,
  consumers: { main: { ...MAIN, ...main }, ...more.consumers },
});

/** Runs `first` and stops. The function that it returns resumes the store under another contract. */
async function stoppedAfter(first, contract = contractWith()) {
  const store = new LocalStore(':memory:', 'create');
  await runEvents(contract, first, { store, keepOpen: true });
  let firstPosition = 0;
  return (changed, events, options) =>
    runEvents(changed, events, { store, firstPosition: (firstPosition += 100), ...options });
}

const panes = async (run, ...names) =>
  pick(await run.show('panes', { consumer: 'main' }), 'window_start', ...names);

describe('a contract may change on a resumed run', () => {
  test('an added consumer counts from then on, and a removed one keeps its rows', async () => {
    const resume = await stoppedAfter([at(1), at(12)]);
    const run = await resume({ events: EVENTS, consumers: { other: MAIN } }, [at(13)]);
    const rows = pick(await run.show('results'), 'consumer', 'window_start', 'count');
    assert.deepEqual(rows, [
      ['main', 0, 1],
      ['other', 10, 1],
    ]);
  });

  test('a new measure is empty for windows already begun', async () => {
    const resume = await stoppedAfter([at(1), at(12)]);
    const measures = { top: 'max(w)', usual: 'mean(v)', again: 'count', ...MAIN.measures };
    const run = await resume(contractWith({ measures }), [at(13, { w: 5 }), at(21, { w: 7 })]);
    assert.deepEqual(pick(await run.show('results'), 'count', 'total', 'top', 'usual', 'again'), [
      [1, '1', null, null, null],
      [2, '2', null, null, null],
      [1, '1', '7', '1', 1],
    ]);
  });

  test('reordered measures keep their values', async () => {
    const resume = await stoppedAfter([at(1, { v: 5 })]);
    const measures = { total: 'sum(v)', count: 'count' };
    const run = await resume(contractWith({ measures }), [at(2, { v: 7 })]);
    assert.deepEqual(await panes(run, 'count', 'total'), [[0, 2, '12']]);
  });

  for (const change of [{ delay: '50ms' }, { allowedLateness: '50ms' }]) {
    test(`a longer ${Object.keys(change)} reopens no final window`, async () => {
      const resume = await stoppedAfter([at(1), at(12)]);
      const run = await resume(contractWith(change), [at(2), at(25), at(13)]);
      const results = pick(await run.show('results'), 'window_start', 'count', 'unrepaired');
      assert.deepEqual(results, [
        [0, 1, 1],
        [10, 2, 0],
        [20, 1, 0],
      ]);
      assert.deepEqual((await panes(run, 'status')).slice(0, 1), [[0, 'final']]);
      assert.equal((await panes(run)).filter(([start]) => start === 0).length, 1);
    });
  }

  for (const change of [{ delay: '50ms' }, { allowedLateness: '50ms' }]) {
    test(`a shorter ${Object.keys(change)} finalises once what it has passed`, async () => {
      const resume = await stoppedAfter([at(1), at(25)], contractWith(change));
      const run = await resume(contractWith(), [at(2)], { keepOpen: true });
      const finals = (await panes(run, 'status', 'count')).filter((row) => row[1] === 'final');
      assert.deepEqual(finals, [[0, 'final', 1]]);
      assert.equal(run.health[0].row.diverted, 1);
    });
  }

  test('idleness frees a watermark that a silent partition held', async () => {
    const resume = await stoppedAfter([at(1, { p: 'B' }), at(25, { p: 'A' })]);
    const changed = contractWith({ idleAfter: '20ms' });
    const run = await resume(changed, [at(26, { p: 'A' })], { keepOpen: true });
    assert.deepEqual(await panes(run, 'status'), [[0, 'final']]);
  });

  for (const [before, after, firstCount] of [
    [undefined, { events: 1 }, 1],
    ['5ms', { events: 1 }, 1],
    [{ events: 9 }, '2ms', 2],
  ]) {
    test(`early firing changes from ${JSON.stringify(before)} to ${JSON.stringify(after)}`, async () => {
      const resume = await stoppedAfter([at(1)], contractWith({ earlyEvery: before }));
      const run = await resume(contractWith({ earlyEvery: after }), [at(2), at(8)]);
      const rows = await panes(run, 'timing', 'count');
      assert.deepEqual(
        [rows[0], rows.at(-1)],
        [
          [0, 'EARLY', firstCount],
          [0, 'ON_TIME', 3],
        ],
      );
    });
  }

  test('tooLate changes what happens from then on', async () => {
    const resume = await stoppedAfter([at(12), at(1)]);
    const { health } = await resume(contractWith({ tooLate: 'drop' }), [at(2)]);
    assert.deepEqual(pick([health[0].row], 'received', 'diverted', 'dropped'), [[3, 1, 1]]);
  });

  test('a longer lateness lets no too-late event into an absence consumer', async () => {
    const silence = (allowedLateness) => ({
      events: EVENTS,
      consumers: { main: { key: 'k', absence: '5ms', allowedLateness } },
    });
    const resume = await stoppedAfter([at(0), at(30, { k: 'b' })], silence('0'));
    const { health } = await resume(silence('50ms'), [at(3)]);
    assert.equal(health[0].row.diverted, 1);
  });
});

describe('a change of meaning is refused by name, unless --fresh names the consumer', () => {
  const others = { consumers: { other: MAIN } };
  for (const [name, change] of [
    ['key', { key: 'p' }],
    ['where', { where: { k: ['a'] } }],
    ['window', { window: '20ms' }],
    ['panes', { panes: 'discarding' }],
    ['measures.total', { measures: { count: 'count' } }],
    ['measures.total', { measures: { count: 'count', total: 'max(v)' } }],
    ['measures.count', { measures: { count: 'sum(v)', total: 'sum(v)' } }],
  ]) {
    test(JSON.stringify(change), async () => {
      const resume = await stoppedAfter([at(1), at(12)], contractWith({}, others));
      const changed = contractWith(change, others);
      const message = new RegExp(`main.* ${name} changed.*--fresh main`);
      await assert.rejects(resume(changed, [at(13)]), { exitCode: 2, message });

      const run = await resume(changed, [at(13, { v: 1.5 })], { fresh: ['main'] });
      const counted = async (consumer) => pick(await run.show('results', { consumer }), 'count');
      assert.deepEqual(await counted('main'), [[name === 'measures.count' ? '1.5' : 1]]);
      assert.deepEqual(await counted('other'), [[1], [2]]);
      const lineages = run.store.database.prepare('SELECT DISTINCT lineage_id FROM panes_main');
      assert.equal(lineages.all().length, 2, 'nothing is deleted');
    });
  }
});

describe('a change to events that saved state would outlive is refused by name', () => {
  const TEXT = { timeFormat: 'dd/MM/yyyy', timeZone: 'UTC' };
  for (const [key, before, after] of [
    ['partition', {}, { partition: undefined }],
    ['partition', { partition: undefined }, {}],
    ['partition', {}, { partition: 'k' }],
    ['id', {}, { id: 'k' }],
    ['time', {}, { time: 'v' }],
    ['timeZone', TEXT, { ...TEXT, timeZone: 'Asia/Tokyo' }],
    ['timeFormat', { timeFormat: 'auto' }, { timeFormat: 'yyyy-dd-MM' }],
    ['timeFormat', TEXT, { ...TEXT, timeFormat: 'MM/dd/yyyy' }],
  ]) {
    test(`${JSON.stringify(before)} to ${JSON.stringify(after)}`, async () => {
      const [was, is] = [before, after].map((more) =>
        contractWith({}, { events: { ...EVENTS, ...more } }),
      );
      const event = at(before === TEXT ? '01/02/2020' : Date.UTC(2020, 1, 1), { p: 'A' });
      const resume = await stoppedAfter([event], was);
      await assert.rejects(resume(is, [event]), {
        exitCode: 2,
        message: new RegExp(`events.${key} changed`),
      });
    });
  }
});

test('a finalised run refuses a setting that has nothing left to act on', async () => {
  const { store } = await runEvents(contractWith(), [at(1)]);
  await assert.rejects(runEvents(contractWith({ allowedLateness: '1s' }), [], { store }), {
    exitCode: 2,
    message: /consumers.main.allowedLateness has nothing to act on/,
  });
});

test('a run that throws leaves nothing of its last batch in a store that is used again', async () => {
  const store = new LocalStore(':memory:', 'create');
  const events = [at(1), at(12), at(23), at(34)];
  const source = scriptedSource([]);
  source.signals = async function* () {
    yield batchOf(events);
    throw new Error('The source broke.');
  };
  await assert.rejects(runEvents(contractWith(), [], { store, source }), /The source broke/);
  const run = await runEvents(contractWith(), events, { store });
  assert.equal((await run.show('ledger')).length, 4);
  assert.deepEqual((await panes(run)).flat(), [0, 10, 20, 30]);
});

test('a consumer cannot be renamed in letter case alone, even with --fresh', async () => {
  const resume = await stoppedAfter([at(1)]);
  const recased = { events: EVENTS, consumers: { Main: MAIN } };
  await assert.rejects(resume(recased, [at(13)], { fresh: true }), {
    exitCode: 2,
    message: /main.*Main.*letter case/,
  });
});

test('--fresh starts again beside the old rows, and --fresh NAME checks the name', (t) => {
  const space = workspace(t);
  const run = ['run', space.write('c.json', contractWith()), '--input', 'e.jsonl'];
  space.write('e.jsonl', [at(1, { p: 'A' })]);
  space.ok(run);
  space.write('e.jsonl', [at(21, { p: 'A' })]);
  assert.match(space.run([...run, '--fresh', 'mian']).stderr, /no consumer "mian".*main/);
  space.ok([...run, '--fresh']);
  assert.deepEqual(pick(space.show('results'), 'window_start'), [['1970-01-01T00:00:00.020Z']]);
});

test('what a checkpoint writes does not grow with the length of the run', async () => {
  const events = [...generate({ stream: 'checkout', events: 12_000, seed: 1 })];
  const batches = Array.from({ length: 60 }, (_, n) =>
    batchOf(events.slice(n * 200, n * 200 + 200), n * 200 + 1),
  );
  const store = new LocalStore(':memory:', 'create');
  const size = store.database.transaction(() =>
    store.database.prepare('SELECT SUM(LENGTH(value)) FROM checkpoint_state').pluck().get(),
  );
  const checkpoints = [{ bytes: 0 }];
  const run = store.writer.run.bind(store.writer);
  store.writer.run = (sql, values = []) => {
    if (sql.includes('checkpoint_state')) checkpoints.at(-1).bytes += values.join('').length;
    run(sql, values);
  };
  const onCheckpoint = () => {
    checkpoints.at(-1).held = size();
    checkpoints.push({ bytes: 0 });
  };
  const source = { ...scriptedSource(batches), checkpointEveryMs: 0 };
  await runLocally({
    contract: contractOf(EVERY_PATH),
    store,
    source,
    observers: [{ onCheckpoint }],
  });
  for (const figure of ['bytes', 'held']) {
    const sum = (from) => checkpoints.slice(from, from + 20).reduce((n, c) => n + c[figure], 0);
    assert.ok(sum(5) > 0 && sum(40) < sum(5) * 1.25, `${figure}: ${sum(5)}, then ${sum(40)}`);
  }
});

describe('what the store file keeps', () => {
  const bytesIn = ({ dir }) =>
    readdirSync(dir)
      .filter((name) => name.startsWith('latemark.db'))
      .map((name) => readFileSync(join(dir, name), 'latin1'))
      .join('');

  test('retention removes old ledger entries and payloads, and keeps rows and counts', async (t) => {
    const space = workspace(t);
    const contract = contractWith({}, { retention: { ledger: '1d', payloads: '2d' } });
    t.mock.timers.enable({ apis: ['Date'], now: 0 });
    const runOnDay = async (day, events) => {
      t.mock.timers.setTime(1 + day * 86_400_000 + 1000);
      const store = new LocalStore(join(space.dir, 'latemark.db'), 'create');
      const options = { store, keepOpen: true, firstPosition: day * 100 };
      const { show, health } = await runEvents(contract, events, options);
      const payloads = [...(await show('late')), ...(await show('rejected'))].map((r) => r.payload);
      const kept = [(await show('ledger')).length, payloads.map(Boolean), health[0].row.received];
      await store.close();
      return kept;
    };
    const note = 'OLD-NOTE '.repeat(5000);
    assert.deepEqual(await runOnDay(0, [at(12), at(1, { note }), note]), [3, [true, true], 3]);
    assert.deepEqual(await runOnDay(1.5, [at(13)]), [1, [true, true], 4]);
    assert.ok(bytesIn(space).includes('OLD-NOTE'));
    assert.deepEqual(await runOnDay(2.25, [at(2)]), [2, [false, true, false], 5]);
    assert.ok(!bytesIn(space).includes('OLD-NOTE'));
  });

  test('retention is applied by a run that has no new input', async (t) => {
    t.mock.timers.enable({ apis: ['Date'], now: Date.now() });
    const f = folder(t);
    await f.finish([f.write('a', lines(1))]);
    f.contract.retention = { ledger: '1d' };
    await f.finish(['a']);
    assert.equal((await f.show('ledger')).length, 1);
    t.mock.timers.tick(2 * 86_400_000);
    assert.equal((await f.finish(['a'])).state, 'unchanged');
    assert.deepEqual(await f.show('ledger'), []);
  });

  test('a redacted field is nowhere in it', (t) => {
    const space = workspace(t);
    const redact = ['email', 'user.phone'];
    const secret = { p: 'A', email: 'SECRET', user: { phone: 'SECRET' }, note: 'KEPT' };
    const lines = [at(12, secret), at(1, secret), at('soon', secret), at(13, { ...secret, v: 'x' })]
      .map((event) => JSON.stringify(event))
      .concat('{"t":14,"email":"SECRET', '{"email":SECRET}', 'SECRET', '["SECRET"]', '"SECRET"')
      .concat('{"t":2,"em\\u0061il":"SECRET"}', '{"t":3,"email":"SECRET","email":"SECRET"}')
      .concat(JSON.stringify(at(15, { ...secret, pad: 'x'.repeat(1_100_000) })));
    const csv = 't,id,k,v,p,Email\n4,c,a,1,A,SECRET\n?,d,a,1,A,SECRET\n5,e,a,1,A,x,SECRET\n';
    const contract = { ...contractWith(), events: { ...EVENTS, redact } };
    const input = [space.write('e.jsonl', `${lines.join('\n')}\n`), space.write('e.csv', csv)];
    const args = ['run', space.write('c.json', contract), '--keep-open', '--input', ...input];
    const { stdout, stderr } = space.ok(args);
    assert.ok(bytesIn(space).includes('KEPT'));
    assert.doesNotMatch(space.ok(['show', 'rejected', '--format', 'jsonl']).stdout, /SECRET/);
    assert.ok(!(stdout + stderr + bytesIn(space)).includes('SECRET'));
  });
});
