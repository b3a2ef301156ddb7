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
