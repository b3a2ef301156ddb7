import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { FileSource, LocalStore, runLocally, showRows } from '../../dist/index.js';
import { readOnce } from '../../dist/sources/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { folder } from '../support/folder.js';
import { interrupt, Killed } from '../support/operations/operator.js';
import { audited } from '../support/reports.js';
import { contractOf, pick } from '../support/run.js';

const COLUMNS = ['id', 't', 'a', 'p', 'k', 'v'];
const MAIN = { key: 'k', window: '10ms', delay: '3ms', allowedLateness: '8ms' };

function contractFor({ hasArrival, readsOneByOne }) {
  const events = { time: 't', timeFormat: 'millis', id: 'id', partition: 'p' };
  return contractOf({
    events: { ...events, ...(hasArrival && { arrival: 'a' }) },
    consumers: {
      main: { ...MAIN, measures: { total: 'sum(v)' } },
      // A consumer that may fail gets each record alone, so a run can stop after any.
      spare: { window: '1s', where: { k: 'none' }, tooLate: readsOneByOne ? 'fail' : 'drop' },
    },
  });
}

const draft = fc.record({
  id: fc.nat(40),
  lagMs: fc.nat(40),
  p: fc.constantFrom('x', 'y'),
  k: fc.constantFrom('a', 'b'),
  v: fc.oneof({ weight: 9, arbitrary: fc.nat(99) }, fc.constant('bad')),
  file: fc.nat(2),
  rank: fc.nat(1000),
});
const cases = fc.record({
  drafts: fc.array(draft, { minLength: 1, maxLength: 60, size: 'max' }),
  hasArrival: fc.boolean(),
  readsOneByOne: fc.boolean(),
  isCsv: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
});

/** The events in order, and the same dealt out to three files in no order. */
function writeFiles(space, { drafts, hasArrival, isCsv }) {
  const events = drafts.map((one, at) => {
    const a = 1000 + 3 * at;
    return { ...one, a, t: hasArrival ? a - one.lagMs : a };
  });
  const write = (name, own, asCsv) => {
    const cells = own.map((event) => COLUMNS.map((column) => event[column]));
    const objects = cells.map((row) => Object.fromEntries(row.map((v, at) => [COLUMNS[at], v])));
    const text = asCsv ? `${[COLUMNS, ...cells].join('\n')}\n` : jsonLines(objects);
    return join(space.dir, space.write(name, text));
  };
  const ordered = write('ordered', events, false);
  const places = new Map();
  const paths = isCsv.flatMap((asCsv, file) => {
    const own = events.filter((one) => one.file === file).sort((a, b) => a.rank - b.rank);
    const path = write(`part-${file}`, own, asCsv);
    own.forEach((one, at) => places.set(events.indexOf(one) + 1, [path, at + 1 + Number(asCsv)]));
    return own.length > 0 ? path : [];
  });
  return { ordered, paths, placeOf: (line) => places.get(Number(line)).join(':') };
}

async function run(store, contract, paths, { dies, ...options } = {}) {
  const source = new FileSource(paths, contract, options);
  const stopping = new AbortController();
  if (dies) interrupt(source, dies, stopping);
  await runLocally({ contract, store, source, stop: stopping.signal }).catch((error) => {
    if (!(error instanceof Killed)) throw error;
  });
}

async function rowsOf(store, placeOf = (line, source) => `${source}:${line}`) {
  const show = (what) => showRows(store, what, what === 'rejected' ? {} : { consumer: 'main' });
  const placed = async (what, ...names) =>
    (await show(what))
      .map((row) => [placeOf(row.position, row.source), ...names.map((name) => row[name])].join())
      .sort();
  const versions = ['key', 'window_start', 'version', 'timing', 'status', 'total', 'emitted_at'];
  return {
    panes: pick(await show('panes'), ...versions).sort(),
    ledger: await placed('ledger', 'id', 'fate', 'watermark'),
    late: await placed('late', 'id'),
    rejected: await placed('rejected', 'reason'),
  };
}

/** `play` gets the shuffled files into the store, which must then equal a run of the ordered file. */
function equalsOrdered(t, plays, play) {
  const space = workspace(t);
  const property = fc.asyncProperty(cases, plays, async (chosen, how) => {
    const { ordered, paths, placeOf } = writeFiles(space, chosen);
    const contract = contractFor(chosen);
    const [plain, sorted] = [0, 1].map(() => new LocalStore(':memory:', 'create'));
    await run(plain, contract, [ordered]);
    await play((given, options) => run(sorted, contract, given, options), paths, how);
    assert.deepEqual(await rowsOf(sorted), await rowsOf(plain, placeOf));
    const input = (read, ofRun) => readOnce({ contract: read, paths, ...ofRun });
    await audited(sorted, { input });
    await Promise.all([plain.close(), sorted.close()]);
  });
  return fc.assert(property, { seed: 5, numRuns: 25 });
}

test('any shuffle and split of a file gives its rows, and each names its own file and line', (t) =>
  equalsOrdered(t, fc.constant(), (go, paths) => go(paths, { sort: true })));

test('so it does through kills and stops, resumed with or without the flag', (t) => {
  const dies = fc.record({
    how: fc.constantFrom('kill', 'stop'),
    afterSignals: fc.oneof(fc.nat(8), fc.nat(30)),
  });
  const attempt = fc.record({ dies, sort: fc.constantFrom(true, undefined) });
  const attempts = fc.array(attempt, { minLength: 1, maxLength: 4 });
  return equalsOrdered(t, attempts, async (go, paths, [first, ...others]) => {
    await go(paths, { ...first, sort: true });
    for (const one of others) await go(paths.toReversed(), one);
    await go(paths);
  });
});

describe('a sorted run that was stopped', () => {
  const events = [30, 10, 50, 20, 40].map((t, at) => ({ t, k: 'a', v: 10 ** at }));
  const strict = { window: '1s', where: { k: 'none' }, tooLate: 'fail' };

  async function stopped(t, sort) {
    const files = folder(t, { others: { strict } });
    const { dir, write } = workspace(t);
    const path = join(dir, write('e.jsonl', events));
    const dies = { how: 'stop', afterSignals: sort ? 5 : 2 };
    const go = (paths, options) => run(files.store, contractOf(files.contract), paths, options);
    await go([path], { sort, dies });
    const [{ received }] = await files.show('health');
    assert.ok(received > 0 && received < events.length, `${received} were received`);
    return { files, path, go, other: join(dir, write('other.jsonl', [{ t: 60, k: 'a', v: 0 }])) };
  }

  test('is not finalised without the file that it owes', async (t) => {
    const { files, path, go, other } = await stopped(t, true);
    await assert.rejects(go([other]), /e\.jsonl has not been read to the end/);
    await go([other, path]);
    assert.equal(await files.total(), 11111);
  });

  test('says how many records --abandon gave up', async (t) => {
    const { files, go, other } = await stopped(t, true);
    const [{ received }] = await files.show('health');
    await go([other], { abandon: true });
    const [{ message }] = await showRows(files.store, 'rejected');
    assert.match(message, new RegExp(`So were ${events.length - received} records? that waited`));
  });

  test('refuses times that now read differently, a new consumer and --no-sort', async (t) => {
    const { files, path, go } = await stopped(t, true);
    await assert.rejects(go([path], { sort: false }), /Leave out --no-sort/);
    files.contract.consumers.added = { window: '1s' };
    await assert.rejects(go([path]), /added cannot begin/);
    delete files.contract.consumers.added;
    files.contract.events.timeFormat = 'seconds';
    await assert.rejects(go([path]), /--fresh/);
  });

  test('refuses --sort if it began without', async (t) => {
    const { path, go } = await stopped(t, undefined);
    await assert.rejects(go([path], { sort: true }), /began without --sort.*e\.jsonl/);
  });
});

test('equal times keep the order given, and a record with no time keeps its line', async (t) => {
  const files = folder(t, { events: { id: 'id' } });
  const event = (id, time, v) => JSON.stringify({ id, t: time, k: 'a\0b', v });
  files.write('a', `${event(1, 25, 1)}\n{broken\n${event(2, 5, 10)}\n`);
  files.write('b', `${event(2, 5, 100)}\n${event(3, 1, 1000)}\n`);
  await files.finish(['a', 'b'], { sort: true });
  assert.equal(await files.total(), 1011);
  const [{ source, position, payload }] = await showRows(files.store, 'rejected');
  assert.deepEqual([source.at(-1), Number(position), payload], ['a', 2, '{broken']);
});

test('files that grow are sorted at each command, and the audit follows that order', async (t) => {
  const files = folder(t);
  const lines = (...times) => jsonLines(times.map((time) => ({ t: time, k: 'a', v: 1 })));
  files.write('a', lines(15, 1));
  await files.read(['a']);
  files.append('a', lines(45, 21, 2));
  await files.read(['a'], { sort: true });
  files.append('a', lines(65, 22, 51));
  await files.finish(['a']);
  assert.deepEqual(
    pick(await files.show('late'), 'event_time')
      .flat()
      .sort(),
    [1, 2, 22],
  );
  await files.audit(['a']);
});

describe('without --sort', () => {
  const range = (length, at) => Array.from({ length }, (_, index) => at(index));
  const ordered = (from) => range(40, (at) => from + at);
  for (const [name, arrivals, expected] of [
    ['a file that runs newest first', [range(40, (at) => 99 - at)], /0 runs newest first/],
    ['a shuffled file', [range(40, (at) => (at * 17) % 40)], /0 is not in order/],
    ['files that overlap', [ordered(0), ordered(20)], /1 and .*0 overlap in time/],
    ['files given newest first', [ordered(40), ordered(0)], /1 is older than .*0/],
    ['files in order', [ordered(0), ordered(39)], undefined],
    ['a file with a little disorder', [range(40, (at) => at ^ 3)], undefined],
    ['a file with one wild time', [ordered(0).with(3, 900), ordered(40)], undefined],
  ]) {
    test(`${name} ${expected ? 'gets a' : 'gets no'} warning`, async (t) => {
      const files = folder(t, { events: { arrival: 'a' } });
      const names = arrivals.map((own, file) =>
        files.write(
          String(file),
          own.map((a) => ({ t: a, a, k: String(file), v: 1 })),
        ),
      );
      await files.finish(names);
      assert.equal(files.warnings.length, expected ? 1 : 0, files.warnings.join());
      if (expected) assert.match(files.warnings[0], new RegExp(`${expected.source}.*--sort`));
      await files.finish(names, { sort: true, fresh: true });
      assert.equal(files.warnings.length, expected ? 1 : 0);
    });
  }
});
