import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { JsonLineSplitter } from '../../dist/formats/index.js';
import { FileSource } from '../../dist/index.js';
import { workspace } from '../support/cli.js';
import { folder } from '../support/folder.js';
import { contractOf, pick } from '../support/run.js';

const object = (v) => JSON.stringify({ t: 1, k: 'a', v });
const joined = (...values) => values.map(object).join('');

test('objects are found whatever joins them, and wherever the chunks end', () => {
  const tricky = fc.string({ unit: fc.constantFrom('}', '{', '"', '\\', ' ', 'a', ':', ',') });
  const value = fc.record({ a: tricky, b: fc.array(fc.dictionary(tricky, tricky)) });
  const joint = fc.constantFrom('', ' ', '\t', '\n', '\ufeff');
  const parts = fc.array(fc.tuple(value.map(JSON.stringify), joint), { minLength: 1 });
  const property = fc.property(parts, fc.integer({ min: 1, max: 90 }), (objects, size) => {
    const text = objects
      .flat()
      .join('')
      .replace(/\ufeff$/, '');
    const splitter = new JsonLineSplitter();
    const records = [];
    for (let at = 0; at < text.length; at += size) {
      records.push(...splitter.push(text.slice(at, at + size)));
    }
    assert.deepEqual(
      [...records, ...splitter.end()].map((record) => [record.position, record.text.trim()]),
      objects.map(([json], at) => [at + 1, json]),
    );
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test('a file of joined objects may pass 1 MiB, grow, and hold a torn one', async (t) => {
  const f = folder(t);
  await f.read([f.write('a.json', object(1))]);
  f.append('a.json', `${object(1).repeat(60_000)}{"t":1,"k${joined(0, 100_000)}`);
  await f.read(['a.json']);
  f.append('a.json', joined(1_000_000));
  await f.finish(['a.json']);
  assert.deepEqual([await f.total(), await f.rejected()], [1_160_001, ['unreadable']]);
});

const IN_FORMAT_1 = {
  'a line of two among others': [`${joined(1, 2)}\n${joined(3)}\n`, { records: 2 }, []],
  'a last line of two': [`${joined(1)}\n${joined(2, 3)}\n`, { records: 2 }, []],
  'a last object with no line end': [joined(1), { records: 1, tailLength: object(1).length }, []],
  'one line that was rejected whole': [
    joined(1, 2),
    { records: 1, tailLength: joined(1, 2).length },
    [1, 2],
  ],
};

for (const [name, [text, read, again]] of Object.entries(IN_FORMAT_1)) {
  test(`a file with ${name} goes on from where format 1 left it`, async (t) => {
    const { dir, write } = workspace(t);
    const path = `${dir}/${write('a.json', text + joined(8, 9))}`;
    const saved = { source: path, path, bytes: text.length, crc: crc32(text), isDone: true };
    const contract = contractOf({ events: { time: 't' }, consumers: { all: { window: '1m' } } });
    const source = new FileSource([path], contract);
    const entry = { group: path, item: '', value: JSON.stringify({ ...saved, ...read }) };
    await source.restore([entry], { isFinalised: false, keepOpen: false, newConsumers: [] });
    const values = [];
    for await (const { value } of source.signals(new AbortController().signal)) {
      for (const record of value?.records ?? []) {
        values.push(JSON.parse(record.text).v);
        assert.ok(value.source !== path || record.position > read.records);
      }
    }
    assert.deepEqual(values, [...again, 8, 9]);
  });
}

const NOT_READ = {
  'access log': '203.0.113.9 - bob [04/Jul/2026:15:05:09 +0200] "POST /a HTTP/2" 201 7\n',
  syslog: 'Jul  4 13:05:09 till-3 pos[81]: sold, 2 items\n',
  'key=value': 'time=2026-07-04T13:05:09Z level=info msg="sold, twice"\n',
  Kafka: `CreateTime:1783170309250\tPartition:0\tr-1\t${object(1)}\n`,
  'plain-text log': '2026-07-04 13:05:09,250 INFO till sold 2\n',
  XML: '<sale t="1" k="a" v="1"/>\n',
};

for (const [name, line] of Object.entries(NOT_READ)) {
  test(`${name} is refused by name`, (t) => {
    const f = folder(t);
    const message = new RegExp(`${name}.*not a supported format`);
    return assert.rejects(f.finish([f.write('a.log', line.repeat(4))]), { exitCode: 2, message });
  });
}

/** Runs the command on some events. */
function run(t, events, rows, window = '1h') {
  const space = workspace(t);
  space.write('c.json', { events, watermark: { delay: '2d' }, consumers: { c: { window } } });
  const { stderr } = space.ok(['run', 'c.json', '--input', space.write('e.jsonl', rows)]);
  const counts = () =>
    space.show('results').map((row) => [row.window_start.slice(11, 16), row.events_counted]);
  return { ...space, stderr, counts };
}

test('an id of any length finds its copies, and explain finds it', (t) => {
  const [longest, a, b] = ['x'.repeat(1024), `${'é'.repeat(600)}a`, `${'é'.repeat(600)}b`];
  const rows = [longest, a, b, a].map((id) => ({ t: '2026-07-04T13:05Z', id }));
  const { show, ok, stderr } = run(t, { time: 't', id: 'id' }, rows);
  const ledger = pick(show('ledger'), 'id', 'fate');
  assert.deepEqual(ledger[0], [longest, 'counted']);
  assert.match(ledger[1][0], /^sha256:[\da-f]{64}$/);
  assert.deepEqual([ledger[2][1], ledger[3], stderr], ['counted', [ledger[1][0], 'duplicate'], '']);
  const { stdout } = ok(['explain', '--consumer', 'c', '--id', a, '--format', 'json']);
  assert.equal(JSON.parse(stdout).arrivals.length, 2);
});

test('events that lack their id, or part of it, are counted over a resumed run', (t) => {
  const space = workspace(t);
  const events = { time: 't', id: ['till', 'member no'] };
  space.write('c.json', { events, consumers: { c: { window: '1h' } } });
  const sale = (till, member) => ({ t: '2026-07-04T13:05Z', till, 'member no': member });
  space.write('a.jsonl', [sale(1, 'm'), sale(2, null), { till: 3 }]);
  space.ok(['run', 'c.json', '--input', 'a.jsonl', '--keep-open']);
  const { stderr } = space.ok(['run', 'c.json', '--input', space.write('b.jsonl', [sale(4, '')])]);
  assert.match(stderr, /2 events lacked part of the id, as "member no" is .*coalesce\(field\(/);
  const lone = run(t, { time: 't', id: 'till' }, [sale(1), sale('NULL')]);
  assert.match(lone.stderr, /1 event had no id, as "till" is missing.*events\.required/);
});

test('a repeated local hour is settled by the arrival, or else told of', (t) => {
  const local = { time: 't', timeZone: 'Europe/Rome' };
  const rows = [
    ['02:20', '00:20:01Z'],
    ['02:50', '01:25:00Z'],
    ['02:20', '01:19:58Z'],
    ['02:30', '01:55:00Z'],
    ['02:40+02:00', '01:41:00Z'],
  ].map(([time, arrival]) => ({ t: `2025-10-26 ${time}`, a: `2025-10-26T${arrival}` }));
  const settled = run(t, { ...local, arrival: 'a' }, rows);
  assert.deepEqual(settled.counts().flat(), ['00:00', 3, '01:00', 2]);
  assert.equal(settled.stderr, '');
  assert.match(run(t, local, rows).stderr, /4 events had a time in the hour.*Set events\.arrival/);
  const unclear = ['2025-10-26 02:21', '2025-10-26T09:00Z'].map((a) => ({ ...rows[0], a }));
  const { stderr, counts } = run(t, { ...local, arrival: 'a' }, unclear);
  assert.match(stderr, /2 events had a time in the hour.*"a" does not show/);
  assert.deepEqual(counts(), [['00:00', 2]]);
});

test('dates with no time of day are told of, if the windows are shorter than a day', (t) => {
  const days = [{ t: '2026-07-03' }, { t: '2026-07-04 00:00:00' }];
  const events = { time: 't', timeZone: 'Asia/Tokyo' };
  assert.match(run(t, events, days).stderr, /"t" holds dates with no time of day/);
  assert.equal(run(t, events, days, '1d').stderr, '');
  assert.equal(run(t, events, [...days, { t: '2026-07-04 09:30' }]).stderr, '');
});

test('an abbreviation with several meanings is rejected, with the key that settles it', async (t) => {
  const f = folder(t, { events: { timeFormat: 'auto' } });
  await f.finish([f.write('a.jsonl', [{ t: 'Thu Jan 15 12:00:00 IST 2026', k: 'a', v: 1 }])]);
  const [{ message }] = await f.show('rejected', { consumer: undefined });
  assert.match(message, /IST could mean several zones\. Set events\.timeZone/);
});
