import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse as parseCsv } from 'csv-parse/sync';
import { stringify } from 'yaml';
import { jsonLines, ROOT, workspace } from '../support/cli.js';
import { pick } from '../support/run.js';

const RECEIPTS = ['contract.yaml', 'receipts.jsonl'].map((name) =>
  join(ROOT, 'examples/receipts', name),
);
const small = (consumer = {}, more = {}) => ({
  events: { time: 't', timeFormat: 'millis', ...more.events },
  watermark: more.watermark,
  consumers: { main: { window: '10ms', ...consumer } },
});

test('the receipts example takes all four late paths', (t) => {
  const { ok, show } = workspace(t);
  const { stdout } = ok(['run', RECEIPTS[0], '--input', RECEIPTS[1]]);
  assert.match(
    stdout,
    /ops +12 +0 +0 +9 +0 +3 +0\ncompliance +12 +0 +0 +9 +0 +0 +3\nbilling +12 +0 +0 +10 +1 +0 +1/,
  );
  const hour = show('panes', '--key', 'soho', '--to', '2026-03-02T10:00Z');
  const history = (name) =>
    pick(
      hour.filter(({ consumer }) => consumer === name),
      'status',
      'revenue',
    );
  assert.deepEqual(history('billing'), [
    ['provisional', 2100],
    ['revisable', 3100],
    ['revisable', 3260],
    ['final', 3260],
  ]);
  assert.deepEqual(history('books'), [
    ['revisable', 3100],
    ['revisable', 160],
    ['final', 0],
  ]);
  const [late] = show('late', '--consumer', 'billing');
  assert.deepEqual([late.id, late.event_time], ['r-100', '2026-03-02T09:52:00.000Z']);
  assert.deepEqual(Object.keys(JSON.parse(late.payload)), [
    'receipt_id',
    'store',
    'event_time',
    'received_at',
    'amount',
  ]);
  assert.match(ok(['run', RECEIPTS[0], '--input', RECEIPTS[1]]).stdout, /Nothing changed/);
});

test('a bad call or contract exits 2, with no stack trace', (t) => {
  const { run, write } = workspace(t);
  const calls = [
    [
      ['run', write('c.yaml', 'events: {tme: t}\nconsumers: {a: {window: 1m}}'), '--input', '-'],
      /c\.yaml:1.*"time"/,
    ],
    [['run', RECEIPTS[0], '--input', 'absent.csv'], /absent\.csv: there is no such file/],
    [['show', 'results'], /no store at latemark\.db/],
    [['show', 'results', '--store', 'c.yaml'], /not a Latemark store/],
    [['shw'], /Did you mean show/],
  ];
  for (const [args, message] of calls) {
    const { status, stderr } = run(args);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /^\s+at /m);
    assert.equal(status, 2);
  }
});

test('tooLate: fail saves the event, exits 1, and resumes after it', (t) => {
  const { run, write, show } = workspace(t);
  const events = [1, 20, 2, 21].map((time) => ({ t: time }));
  const args = [
    'run',
    write('c.json', small({ tooLate: 'fail' })),
    '--input',
    write('e.jsonl', events),
  ];
  const failed = run(args);
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /e\.jsonl:3 came too late/);
  assert.deepEqual(pick(show('health'), 'received', 'diverted'), [[3, 1]]);
  assert.equal(run(args).status, 0);
  assert.deepEqual(pick(show('results'), 'count', 'unrepaired'), [
    [1, 1],
    [2, 0],
  ]);
});

test('the summary names the one timestamp or partition that made events late', (t) => {
  const { ok, write } = workspace(t);
  const stderrOf = (contract, events) =>
    ok(['run', write('c.json', contract), '--input', write('e.jsonl', events), '--fresh']).stderr;
  const leap = [1, 60_000, 2, 3, 4].map((time) => ({ t: time }));
  assert.match(stderrOf(small(), leap), /3 of 5 events.*one timestamp, 1970-01-01T00:01:00\.000Z/);
  const lagging = [
    { t: 50, p: 'A' },
    { t: 1, p: 'B' },
    { t: 2, p: 'B' },
  ];
  assert.match(
    stderrOf(small({}, { events: { partition: 'p' } }), lagging),
    /2 came from the partition "B".*watermark\.partitions/,
  );
});

test('a warning advises no key that is already set', (t) => {
  const { ok, write } = workspace(t);
  const stderrOf = (contract, events) =>
    ok(['run', write('c.json', contract), '--input', write('e.jsonl', events), '--fresh']).stderr;
  const arriving = (...events) => events.map(([time, p], at) => ({ t: time, p, a: 99 + at }));
  const backlog = arriving([1], [60], [2], [3], [4]);
  const withArrival = stderrOf(small({}, { events: { arrival: 'a' } }), backlog);
  assert.match(withArrival, /3 came after one timestamp.*latemark tune/);
  assert.doesNotMatch(withArrival, /events\.arrival|clock/);

  const events = { arrival: 'a', partition: 'p' };
  const disordered = arriving([50, 'A'], [50, 'B'], [1, 'B'], [2, 'B']);
  const listed = small({}, { events, watermark: { partitions: ['B'] } });
  assert.match(stderrOf(listed, disordered), /"B", whose own events are out of order/);
  const byArrival = small({}, { events, watermark: { basis: 'arrival' } });
  const lagging = arriving([99, 'A'], [1, 'B'], [2, 'B']);
  assert.match(stderrOf(byArrival, lagging), /"B", and basis: arrival waits for no partition/);
});

test("users' text stays text in the terminal, CSV and JSON", (t) => {
  const { ok, write, show } = workspace(t);
  const keys = ['\x1b[2Jcleared', '=1+1', 'a\0b', 'a\nb,"c"'];
  const events = write(
    'e.jsonl',
    keys.map((k) => ({ t: 1, k, v: '9007199254740993.5' })),
  );
  const contract = small({ key: 'k', measures: { total: 'sum(v)' } });
  ok([
    'run',
    write('c.yaml', Buffer.from(`\ufeff${stringify(contract)}`, 'utf16le')),
    '--input',
    events,
  ]);
  assert.deepEqual(
    show('results').map(({ key }) => key),
    keys,
  );
  const printed = (format) => ok(['show', 'results', '--format', format]).stdout;
  assert.ok(printed('table').includes('\\u001b[2Jcleared') && !printed('table').includes('\0'));
  const csv = parseCsv(printed('csv'), { columns: true });
  assert.deepEqual(
    csv.map(({ key }) => key),
    ['\\u001b[2Jcleared', "'=1+1", 'a\\u0000b', 'a\nb,"c"'],
  );
  const json = printed('json');
  assert.equal(JSON.parse(json).rows.length, 4);
  assert.match(json, /"total":9007199254740993\.5,/);
});

test('a generated log gives the same rows read at once from a file or slowly from a pipe', async (t) => {
  const { ok, start, write, show } = workspace(t);
  const log = ok(['generate', 'mobile', '--events', '300', '--seed', '3']).stdout;
  const contract = write('c.json', {
    events: { time: 'event_time', arrival: 'arrival_time', id: 'id', partition: 'partition' },
    watermark: { delay: '20s', idleAfter: '1m' },
    consumers: { main: { key: 'key', window: '2m', allowedLateness: '5m', earlyEvery: '30s' } },
  });
  ok(['run', contract, '--input', write('log.jsonl', log)]);
  const slow = start(['run', contract, '--input', '-', '--store', 'slow.db']);
  for (const piece of log.match(/[^]{1,4000}/g)) {
    slow.stdin.write(piece);
    await sleep(60);
  }
  slow.stdin.end();
  assert.deepEqual(await once(slow, 'exit'), [0, null]);
  const rows = (...store) =>
    pick(
      show('panes', ...store),
      'key',
      'window_start',
      'version',
      'status',
      'count',
      'emitted_at',
    );
  const expected = rows();
  assert.ok(expected.length > 100);
  assert.deepEqual(rows('--store', 'slow.db'), expected);
});

test('a backlog in a pipe is not idleness', async (t) => {
  const { run, start, write, show } = workspace(t);
  const contract = small({}, { events: { partition: 'p' }, watermark: { idleAfter: '1s' } });
  const reader = start(['run', write('c.json', contract), '--input', '-']);
  t.after(() => reader.kill('SIGKILL'));
  const send = (...events) => reader.stdin.write(jsonLines(events));
  const heartbeat = setInterval(() => send({ t: 1, p: 'A' }, { t: 1, p: 'B' }), 20);
  while (!run(['show', 'health']).stdout.includes('running')) await sleep(200);
  await sleep(300);
  clearInterval(heartbeat);
  reader.kill('SIGSTOP');
  send({ t: 25, p: 'A' }, { t: 26, p: 'A' }, { t: 3, p: 'B' });
  await sleep(1300);
  reader.kill('SIGCONT');
  reader.stdin.end();
  await once(reader, 'exit');
  const unread = show('ledger').at(-1);
  assert.deepEqual([unread.partition, unread.route], ['B', 'provisional_window']);
});

test('rehearse exits 1 and shows the difference', (t) => {
  const { run, write } = workspace(t);
  const scenario = {
    contract: write('c.json', small()),
    steps: [{ event: { t: 1 } }],
    expect: { results: [{ count: 2 }] },
  };
  const { status, stdout } = run(['rehearse', write('s.json', scenario)]);
  assert.match(stdout, /results: missing \{"count":2\}\n.*results: unexpected \{"count":1\}/);
  assert.equal(status, 1);
});

test('a usage error is in English, like every other message, under any locale', (t) => {
  const { status, stderr } = workspace(t, { LC_ALL: 'de_DE.UTF-8' }).run(['run']);
  assert.equal(status, 2);
  assert.match(stderr, /^latemark: Not enough non-option arguments/);
});
