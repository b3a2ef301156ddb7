// Random sequences of what happens to logs and to a run, and what must hold after each.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { showRows } from '../../../dist/index.js';
import { audited } from '../reports.js';
import { assertSumHolds } from '../stored.js';
import { Logs } from './logs.js';
import { CHANGES, MENDS, Operator } from './operator.js';

const oneOf = fc.constantFrom;
const choice = fc.nat(20);
const files = fc.oneof(
  oneOf('live', 'all', 'newest first'),
  fc.array(choice, { minLength: 1, maxLength: 3 }),
);
const dies = fc.record({ how: oneOf('kill', 'stop'), afterSignals: fc.nat(8) });
const step = (weight, name, more) => ({
  weight,
  arbitrary: fc.record({ name: fc.constant(name), ...more }, { noNullPrototype: true }),
});
const steps = fc.oneof(
  step(6, 'append', { count: oneOf(1, 2, 5, 37), kind: oneOf('usual', 'late', 'noteless') }),
  step(3, 'tear', { percent: fc.nat(100) }),
  step(2, 'rotate', { hasDied: fc.boolean() }),
  step(1, 'gzip', { choice }),
  step(2, 'copy', { choice }),
  step(5, 'run', { files }),
  step(2, 'run', { files, dies }),
  step(1, 'run', { files, sort: fc.constant(true), dies: fc.option(dies, { freq: 2 }) }),
  step(1, 'run', { files, fresh: fc.constant(['main']) }),
  step(2, 'change', { change: oneOf(...Object.keys(CHANGES)) }),
  step(4, 'repair', {
    files: fc.option(files, { freq: 2 }),
    rejected: fc.boolean(),
    mend: oneOf(...Object.keys(MENDS)),
  }),
);
const settings = fc.record({
  format: oneOf('jsonl', 'csv'),
  hasIds: fc.boolean(),
  panes: oneOf('accumulating', 'discarding'),
  readsOneByOne: fc.boolean(),
});

/** Returns how many commands were refused. */
export async function playSequences({ numRuns, seed }) {
  let refusals = 0;
  const sequences = fc.array(steps, { maxLength: 24, size: 'max' });
  const property = fc.asyncProperty(settings, sequences, async (chosen, sequence) => {
    const dir = mkdtempSync(join(tmpdir(), 'latemark-'));
    const operator = new Operator(chosen);
    try {
      await play(sequence, new Logs(dir, chosen.format), operator);
      refusals += operator.refusals.length;
    } finally {
      await operator.store.close();
      rmSync(dir, { recursive: true });
    }
  });
  await fc.assert(property, { numRuns, seed });
  return refusals;
}

async function play(sequence, logs, operator) {
  const pathsOf = (chosen) =>
    ({ live: [logs.live], all: logs.paths, 'newest first': logs.paths.toReversed() })[chosen] ??
    chosen?.map((at) => logs.paths[at % logs.paths.length]);
  const actions = {
    append: ({ count, kind }) => logs.append(count, kind),
    tear: ({ percent }) => logs.tear(percent / 100),
    rotate: ({ hasDied }) => logs.rotate(hasDied),
    gzip: ({ choice }) => logs.gzip(choice),
    copy: ({ choice }) => logs.copy(choice),
    change: ({ change }) => CHANGES[change](operator.written),
    run: ({ files, ...options }) => operator.run(pathsOf(files), options),
    repair: ({ files, rejected, mend }) =>
      operator.hasRun && operator.repair({ paths: pathsOf(files), rejected, mend: MENDS[mend] }),
  };
  for (const one of sequence) {
    await actions[one.name](one);
    if (operator.hasRun && ['run', 'repair'].includes(one.name)) await countedOnce(logs, operator);
  }

  logs.finishLine();
  assert.ok(await operator.run(logs.paths, { keepOpen: false }), operator.refusals.at(-1));
  await assertAccountedFor(logs, operator);
  await operator.repair({ rejected: true, mend: MENDS['note optional'] });
  await operator.repair({ paths: logs.paths, rejected: true, mend: MENDS['note optional'] });
  const counted = await countedOnce(logs, operator);
  const missing = logs.events.filter((event) => !event.isCutShort && !counted.has(event));
  assert.deepEqual(missing, [], 'a repair from every source leaves nothing out');
  await audited(operator.store, { consumer: 'main' });
}

/** The events that the totals hold. They hold nothing else, and none of them twice. */
async function countedOnce({ events }, { store }) {
  const totals = new Map();
  for (const { window_start, total } of await showRows(store, 'results', { consumer: 'main' })) {
    totals.set(window_start, (totals.get(window_start) ?? 0n) + BigInt(total ?? 0));
  }
  const counted = new Set();
  for (const [startMs, total] of totals) {
    for (const [digit, times] of [...String(total)].reverse().entries()) {
      if (times === '0') continue;
      const event = events.find((one) => one.startMs === startMs && one.digit === digit);
      assert.ok(event, `a total of ${total} holds a value that no event has`);
      assert.equal(times, '1', `${event.id} is counted ${times} times`);
      counted.add(event);
    }
  }
  return counted;
}

async function assertAccountedFor(logs, operator) {
  const counted = await countedOnce(logs, operator);
  const show = (what, filter) => showRows(operator.store, what, filter);
  const kept = [...(await show('late', { consumer: 'main' })), ...(await show('rejected'))];
  const isKept = ({ id }) => kept.some(({ payload }) => new RegExp(`\\b${id}\\b`).test(payload));
  const lost = logs.events.filter((one) => !one.isCutShort && !counted.has(one) && !isKept(one));
  assert.deepEqual(lost, [], 'every event is counted, diverted or rejected');
  for (const health of await show('health')) assertSumHolds(health);
}
