import assert from 'node:assert/strict';
import { test } from 'node:test';
import { once } from 'node:events';
import { jsonLines, workspace } from '../support/cli.js';

const EVENTS = [
  { at: '2026-03-02T09:05:00Z', shop: 'a' },
  { at: '2026-03-02T09:06:00Z', shop: 'b' },
];

function shop(t, consumers) {
  const folder = workspace(t);
  folder.write('contract.json', { events: { time: 'at' }, consumers });
  folder.write('day.jsonl', EVENTS);
  const replay = (...flags) =>
    folder.ok(['run', 'contract.json', '--input', 'day.jsonl', ...flags]);
  return { ...folder, replay };
}

test('a repeated or empty flag is a bad call', (t) => {
  const { run } = shop(t, { total: { window: '1h' } });
  const twice = run(['show', 'results', '--consumer', 'a', '--consumer', 'b']);
  assert.equal(twice.status, 2);
  assert.match(twice.stderr, /--consumer only once/);
  const empty = run(['run', 'contract.json', '--input', 'day.jsonl', '--store', '']);
  assert.equal(empty.status, 2);
  assert.match(empty.stderr, /--store is empty/);
});

test('a new lineage for every consumer reads the file again', (t) => {
  const { replay, show } = shop(t, { total: { window: '1h' } });
  replay('--keep-open');
  replay('--fresh', 'total');
  assert.deepEqual(
    show('results').map(({ count, status }) => [count, status]),
    [[2, 'final']],
  );
});

test('a run warns of a filter that matches nothing, a rewritten file and a consumer with no input', (t) => {
  const { replay, write, ok } = shop(t, {
    total: { window: '1h' },
    none: { window: '1h', where: { shop: 'A' } },
  });
  assert.match(replay('--keep-open').stderr, /none: no event matches its where/);
  write('day.jsonl', EVENTS.toReversed());
  assert.match(replay('--keep-open').stderr, /day.jsonl is not what was read under that name/);
  const renewal = ['run', 'contract.json', '--fresh', 'total', '--input', write('none.jsonl', '')];
  assert.match(ok(renewal).stderr, /total has received nothing/);
});

const FROM_STDIN = ['run', 'contract.json', '--input', '-'];

test('JSON piped without a field of the contract is refused, and the mended call works', (t) => {
  const { run, ok, show } = shop(t, { total: { window: '1h', key: 'till' } });
  const refused = run(FROM_STDIN, { input: jsonLines(EVENTS) });
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /stdin has no field "till".*at, shop/);
  ok(FROM_STDIN, { input: jsonLines([...EVENTS, { ...EVENTS[0], till: 't' }]) });
  assert.deepEqual(
    show('results').map(({ key, count }) => [key, count]),
    [
      ['', 2],
      ['t', 1],
    ],
  );
});

test('a pipe that stays open without a field gets a warning, and loses no event', async (t) => {
  const { start, show } = shop(t, { total: { window: '1h', key: 'till' } });
  const child = start(FROM_STDIN);
  t.after(() => child.kill());
  child.stdin.write(jsonLines(EVENTS));
  assert.match(String(await once(child.stderr, 'data')), /so far, stdin has no field "till"/);
  child.stdin.end(jsonLines([{ ...EVENTS[0], till: 't' }]));
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  assert.deepEqual(
    show('results').map(({ key, count }) => [key, count]),
    [
      ['', 2],
      ['t', 1],
    ],
  );
});

test('a run that rejects all of its input fails with the commonest reason, and again when repeated', (t) => {
  const { run, write } = shop(t, { total: { window: '1h' } });
  const input = write('bad.jsonl', `${jsonLines([{ at: 'soon' }, { at: 'later' }])}{"at\n`);
  for (let attempt = 0; attempt < 2; attempt++) {
    const { status, stderr } = run(['run', 'contract.json', '--input', input]);
    assert.equal(status, 1);
    assert.match(stderr, /All of the input was rejected.*invalid_time \(2 rows\)/);
  }
});

test('--key with one part of a key of several gets a hint', (t) => {
  const { replay, ok, show } = shop(t, { total: { window: '1h', key: ['shop', 'at'] } });
  replay();
  assert.match(ok(['show', 'results', '--key', 'a']).stderr, /--key '\["shop","at"\]'/);
  assert.equal(show('results', '--key', JSON.stringify(['a', EVENTS[0].at])).length, 1);
});

test('a number in a filter matches as it is written', (t) => {
  const { write, ok, show } = workspace(t);
  write('c.yaml', 'events: {time: t}\nconsumers: {c: {window: 1h, where: {v: [1.10, 1e3]}}}\n');
  const rows = ['1.10', '1.10', '1e3', '1.1'].map((v) => `2026-03-02T09:05:00Z,${v}\n`);
  ok(['run', 'c.yaml', '--input', write('a.csv', `t,v\n${rows.join('')}`)]);
  assert.equal(show('results')[0].count, 3);
});
