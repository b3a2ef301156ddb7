import assert from 'node:assert/strict';
import { test } from 'node:test';
import { generate } from '../../dist/sources/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { crashingAt, seeded, start } from '../support/kill.js';

const CONTRACT = {
  events: { time: 'event_time', arrival: 'arrival_time', id: 'id' },
  consumers: { main: { key: 'key', window: '1m', delay: '20s', allowedLateness: '1m' } },
};

/** `ordered`, and its events shuffled in `all` and again split over `a` and `b`. */
function prepared(t, count) {
  const space = workspace(t);
  const generated = generate({ stream: 'mobile', events: count, seed: 4, disorder: 1 });
  // Equal arrivals would keep the order of the shuffle.
  const events = [...new Map([...generated].map((one) => [one.arrival_time, one])).values()];
  const random = seeded(9);
  const ranked = events.map((event) => ({ event, rank: random() }));
  const shuffled = ranked.sort((a, b) => a.rank - b.rank).map(({ event }) => event);
  space.write('c.json', CONTRACT);
  space.write('ordered', events);
  space.write('all', shuffled);
  space.write('a', shuffled.slice(0, count / 3));
  space.write('b', shuffled.slice(count / 3));
  return { ...space, shuffled };
}

test('tune, plan and init make of shuffled input with --sort what they do of the ordered file', (t) => {
  const { ok, shuffled } = prepared(t, 600);
  for (const command of ['tune', 'plan']) {
    const printed = (...input) => ok([command, 'c.json', '--format', 'json', '--input', ...input]);
    const [ordered, sorted] = [printed('ordered'), printed('a', 'b', '--sort')];
    const figures = ({ stdout }) => {
      const report = JSON.parse(stdout);
      // Storage and cost depend on the length of a file's name.
      return report.consumers?.[0].estimate.open_windows ?? report.frontier;
    };
    assert.ok(figures(ordered));
    assert.deepEqual(figures(sorted), figures(ordered));
    assert.equal(ordered.stderr + sorted.stderr, '');
    assert.match(printed('a', 'b').stderr, /a is not in order.*Add --sort/);
  }
  const { stdout } = ok(['init', 'ordered']);
  for (const sample of ['all', '-']) {
    const sorted = ok(['init', sample, '--sort'], {
      input: sample === '-' ? jsonLines(shuffled) : '',
    }).stdout;
    assert.equal(sorted.replace(/^# Give --sort.*\n/m, ''), stdout);
  }
});

test('a sorted run that is killed again and again ends with the rows of the ordered file', async (t) => {
  const { dir, ok, show } = prepared(t, 9000);
  const panesOf = (store) =>
    show('panes', '--store', store)
      .map((row) => [row.key, row.window_start, row.version, row.status, row.count].join())
      .sort();
  ok(['run', 'c.json', '--input', 'ordered', '--store', 'ordered.db']);
  const command = ['run', 'c.json', '--input', 'a', 'b'];
  const received = () => show('health')[0].received;
  for (let attempt = 0; attempt === 0 || received() === 0; attempt++) {
    const point = crashingAt(`${4 + 6 * attempt}:2`);
    const { signal } = await start([...command, '--sort'], { cwd: dir, ...point }).ended;
    assert.equal(signal, 'SIGKILL');
  }
  assert.match(ok(command).stderr, /has used --sort, so these files are sorted too/);
  assert.deepEqual(panesOf('latemark.db'), panesOf('ordered.db'));
  ok(['audit', '--input', 'a', 'b', '--sort']);
});

test('a run of a file that is newest first blames its order, and no clock', (t) => {
  const { ok, write, show } = workspace(t);
  const at = (minute) => new Date(Date.UTC(2026, 0, 1, 0, minute)).toISOString();
  const events = [50, 40, 30, 20, 10].map((n) => ({
    id: n,
    key: 'a',
    event_time: at(n),
    arrival_time: at(n + 1),
  }));
  const command = ['run', write('c.json', CONTRACT), '--input', write('e.jsonl', events)];
  const { stderr } = ok(command);
  assert.match(stderr, /e\.jsonl runs newest first.*--sort --fresh/);
  assert.doesNotMatch(stderr, /clock|events\.arrival/);
  assert.equal(ok([...command, '--sort', '--fresh']).stderr, '');
  assert.equal(show('health')[0].counted, 5);
});

test('--sort is refused where there is no file to sort', (t) => {
  const { run, write } = workspace(t);
  write('c.json', CONTRACT);
  for (const [args, message] of [
    [['run', 'c.json', '--input', '-'], /--sort needs files.*stdin is a pipe/],
    [['run', 'c.json', '--subscription', 'events'], /--sort needs files.*subscription/],
    [['audit'], /--sort needs --input/],
    [['tune'], /--sort needs --input/],
  ]) {
    const { status, stderr } = run([...args, '--sort'], { input: '' });
    assert.equal(status, 2, args.join(' '));
    assert.match(stderr, message);
  }
});
