import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CALENDAR, expectedCounts, shownCounts, WINTER } from '../support/calendar-run.js';
import { workspace } from '../support/cli.js';
import { crashingAt, start } from '../support/kill.js';
import { pick } from '../support/run.js';

const json = ({ ok }, ...args) => JSON.parse(ok([...args, '--format', 'json']).stdout);

test('weeks, months and business days are the same after a crash, for every tool', async (t) => {
  const space = workspace(t);
  const straggler = { id: 'late', t: '2026-03-31T23:30Z' };
  const files = [WINTER.slice(0, 500), WINTER.slice(500), [straggler]].map((part, at) =>
    space.write(`${at}.jsonl`, part),
  );
  const run = ['run', space.write('c.json', CALENDAR), '--input'];
  space.ok([...run, files[0], '--keep-open']);
  const crashed = await start([...run, ...files], { cwd: space.dir, ...crashingAt('4:2') }).ended;
  assert.equal(crashed.signal, 'SIGKILL');
  space.ok([...run, ...files]);
  assert.deepEqual(shownCounts(space.show('results')), expectedCounts(WINTER));
  assert.equal(json(space, 'audit', '--input', ...files).ok, true);

  for (const consumer of Object.keys(CALENDAR.consumers)) {
    const { frontier } = json(space, 'tune', '--consumer', consumer, '--delays', '0,90d');
    assert.deepEqual(pick(frontier, 'too_late').flat(), [1, 0]);
    space.ok(['repair', '--consumer', consumer]);
  }
  assert.deepEqual(shownCounts(space.show('results')), expectedCounts([...WINTER, straggler]));
  assert.equal(json(space, 'audit', '--input', ...files).ok, true);
  const april = json(space, 'explain', '--consumer', 'monthly', '--key', '', '--at', straggler.t);
  assert.deepEqual(pick([april], 'window_start', 'window_end'), [
    ['2026-03-31T23:00:00.000Z', '2026-04-30T23:00:00.000Z'],
  ]);
});

test('run and plan name the window that was probably meant', (t) => {
  const { ok, write } = workspace(t);
  const said = (command, weekly, more) => {
    write('c.json', { events: { time: 't' }, consumers: { weekly }, ...more });
    return ok([command, 'c.json', '--input', write('e.jsonl', WINTER.slice(0, 9))]).stderr;
  };
  for (const command of ['run', 'plan'])
    assert.match(said(command, { window: '7d' }), /7d, which starts on a Thursday.*window: 1w/);
  assert.match(said('plan', { window: '30d' }), /window: 1mo/);
  assert.equal(said('plan', { window: '1w', weekStart: 'thursday' }), '');
  assert.equal(said('plan', { window: '7d', offset: '4d' }), '');
  const retention = { ledger: '14d' };
  assert.match(said('plan', { window: '1mo' }, { retention }), /31d.*Raise retention.ledger/);
});
