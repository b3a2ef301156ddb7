import assert from 'node:assert/strict';
import { test } from 'node:test';
import { generate } from '../../dist/sources/index.js';
import { jsonLines, workspace } from '../support/cli.js';

const at = (seconds) => new Date(Date.UTC(2026, 0, 1, 0, 0, seconds)).toISOString();
const EVENTS = [
  { id: 1, gateway: 'a', t: at(1), a: at(2) },
  { id: 2, gateway: 'a', t: at(35), a: at(36) },
  { id: 3, gateway: '\u001b[2J', t: at(5), a: at(40) },
  { id: 4, gateway: 'a', t: 'soon', a: at(41) },
  { id: 5, gateway: 'a', t: at(70), a: at(73) },
];
const CONTRACT = {
  events: { time: 't', arrival: 'a', id: 'id', partition: 'gateway' },
  consumers: { total: { window: '10s' }, silent: { absence: '32s', allowedLateness: '1m' } },
};

function prepared(t) {
  const space = workspace(t);
  space.write('c.json', CONTRACT);
  space.write('e.jsonl', EVENTS);
  return space;
}

const FROM_FILE = ['tune', 'c.json', '--input', 'e.jsonl', '--consumer'];

test('tune prints the delays, the frontier, the curve and lines to paste', (t) => {
  const { stdout, stderr } = prepared(t).ok([...FROM_FILE, 'total']);
  assert.match(stdout, /^\(all\) +4 +1s +35s/m);
  assert.match(stdout, /^\\u001b\[2J +1 +35s/m);
  assert.match(stdout, /^ +0 +0 +75\.00% +0 +1 +25\.00% .* C contract$/m);
  assert.match(stdout, /^ +25\.00% │.*C/m);
  assert.match(stdout, /^ {2}total:\n {4}delay: 0\n {4}allowedLateness: 26s\n/m);
  assert.match(stdout, /^Then first answers come after 17\.3s, with 75\.00%/m);
  assert.match(stdout, /^Or keep allowedLateness: 0, with delay: 26s: .* 29\.7s, with 100\.00%/m);
  assert.match(stderr, /Left out 1 rejected record\. The first is e\.jsonl:4/);
});

test('for an absence consumer it weighs false alerts against staleness', (t) => {
  const { stdout } = prepared(t).ok([...FROM_FILE, 'silent', '--delays', '0,5s']);
  assert.match(stdout, /^ +0 +1m +2 +1 +1 +0 /m);
  assert.match(stdout, /^ +5s +1m +1 +0 +0 +0 /m);
  assert.match(stdout, /^False alerts, against mean staleness/m);
});

test('a file, a pipe and the ledger of a run give the same report', (t) => {
  const space = workspace(t);
  const events = [...generate({ stream: 'mobile', events: 1500, seed: 2, disorder: 1 })];
  space.write('e.jsonl', events);
  space.write('c.yaml', space.ok(['init', 'e.jsonl']).stdout);
  space.ok(['run', 'c.yaml', '--input', 'e.jsonl']);
  const grid = ['--delays', '0,30s,10m', '--latenesses', '0,1m', '--format', 'json'];
  const report = (args, more) => JSON.parse(space.ok(['tune', ...args, ...grid], more).stdout);
  const fromFile = report(['c.yaml', '--input', 'e.jsonl']);
  assert.equal(fromFile.events, 1500);
  assert.ok(fromFile.frontier[0].too_late > fromFile.frontier.at(-1).too_late);
  assert.deepEqual(report([]), fromFile);
  assert.deepEqual(report(['c.yaml', '--input', '-'], { input: jsonLines(events) }), fromFile);
});

test('events outside --from and --to move the watermark, and are not counted', (t) => {
  const args = [...FROM_FILE, 'total', '--delays', '0', '--to', at(10), '--format', 'jsonl'];
  const { too_late, first_pane_events, current } = JSON.parse(prepared(t).ok(args).stdout);
  assert.deepEqual([too_late, first_pane_events, current], [1, 1, true]);
});

test('a call that cannot be answered exits 2 and names the fix', (t) => {
  const space = prepared(t);
  space.ok(['run', 'c.json', '--input', 'e.jsonl']);
  space.write('keyed.json', { ...CONTRACT, consumers: { total: { key: 'id', window: '1m' } } });
  for (const [args, message] of [
    [FROM_FILE.slice(0, -1), /--consumer: total, silent/],
    [[...FROM_FILE, 'totl'], /no consumer "totl".*total/],
    [[...FROM_FILE, 'total', '--delays', '0,5'], /--delays: 5 has no unit/],
    [[...FROM_FILE, 'total', '--target', '0.99'], /percentage/],
    [[...FROM_FILE, 'total', '--from', at(600)], /nothing to tune/],
    [['tune', 'keyed.json', '--input', '-'], /Give --delays/],
    [['tune', 'keyed.json'], /another key.*--input/],
  ]) {
    const { status, stderr } = space.run(args, { input: '' });
    assert.equal(status, 2, args.join(' '));
    assert.match(stderr, message);
  }
});

test('amendments are not lost to lateness, from a file or from the ledger', (t) => {
  const { ok, write, show } = workspace(t);
  const report = (id, time, arrival, rev, more) => ({
    id,
    t: at(time),
    a: at(arrival),
    rev,
    k: 'x',
    ...more,
  });
  write('e.jsonl', [
    report(1, 1, 2, 1),
    report(1, 1, 3, 2, { k: 'moved' }),
    report(1, 1, 4, 1),
    report(2, 25, 26, 1),
    report(3, 2, 27, 1),
    report(4, 900, 901, 1),
    report(1, 1, 902, 3),
    report(1, 1, 903, 3),
    report(2, 25, 904, 2, { status: 'void' }),
  ]);
  const events = {
    time: 't',
    arrival: 'a',
    id: 'id',
    revision: 'rev',
    deleted: "status == 'void'",
  };
  const contractWith = (allowedLateness) =>
    write('c.json', { events, consumers: { total: { key: 'k', window: '10s', allowedLateness } } });
  const call = [contractWith(0), '--input', 'e.jsonl'];
  const tuned = (...args) => JSON.parse(ok(['tune', ...args, '--format', 'json']).stdout);
  const fromFile = tuned(...call);
  const { amendments, current, recommendation } = fromFile;
  assert.deepEqual(
    [fromFile.events, amendments, current.too_late, current.duplicate],
    [5, 4, 1, 1],
  );
  assert.deepEqual([recommendation.delay_ms, recommendation.allowed_lateness_ms], [0, 16_000]);
  assert.match(ok(['tune', ...call]).stdout, /Left out: 4 amendments/);
  assert.match(ok(['run', ...call]).stderr, /Some may amend an earlier event/);
  assert.deepEqual(tuned(), fromFile);

  // No longer wait counts any more.
  for (const lateness of ['16s', '1d']) {
    ok(['run', contractWith(lateness), '--input', 'e.jsonl', '--fresh']);
    assert.equal(show('health')[0].counted, 4);
  }
});

test('tune foretells a run with a transform, computed fields, any measure and calendar windows', (t) => {
  const { ok, write, show } = workspace(t);
  const day = (days) => new Date(Date.UTC(2026, 0, days, 12)).toISOString().split('T');
  const events = Array.from({ length: 90 }, (_, n) => {
    const [date, time] = day(n - ((n * 7) % 13));
    return { date, time, got: day(n).join('T'), shop: 'abc'[n % 3], price: n % 5, qty: 2 };
  });
  write('e.jsonl', events);
  write(
    'enrich.js',
    "export default (e) => (e.shop === 'c' ? null : { ...e, region: `r-${e.shop}` });",
  );
  const measures = { shops: 'distinct(shop)', big: 'p95(net)', latest: 'last(net)' };
  const consumer = { key: 'region', where: 'net > 0', timeZone: 'Europe/Paris', measures };
  write('c.json', {
    transform: './enrich.js',
    fields: { at: "concat(date, 'T', time)", net: 'price * qty' },
    events: { time: 'at', arrival: 'got' },
    consumers: { monthly: { ...consumer, window: '1mo' }, weekly: { ...consumer, window: '1w' } },
  });
  ok(['run', 'c.json', '--input', 'e.jsonl']);
  for (const { consumer: name, diverted, counted } of show('health')) {
    const tuned = (...args) =>
      JSON.parse(ok(['tune', ...args, '--consumer', name, '--format', 'json']).stdout);
    const fromFile = tuned('c.json', '--input', 'e.jsonl');
    assert.ok(diverted > 0);
    assert.deepEqual(
      [fromFile.current.too_late, fromFile.current.first_pane_events],
      [diverted, counted],
    );
    assert.deepEqual(tuned(), fromFile);
  }
});
