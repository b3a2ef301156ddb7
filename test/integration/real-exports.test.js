// Each folder holds a file in the shape of a real export, and the contract that its owner would write.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'yaml';
import { ROOT, workspace } from '../support/cli.js';

const FILES = join(ROOT, '../shared/faults/files');
const NEEDS_FILES = { skip: !existsSync(FILES) && `${FILES} is absent` };

/** The commands, on one folder's file. `contract` starts as the folder's own, and may be mended. */
function exportIn(t, name) {
  const space = workspace(t);
  const folder = join(FILES, name);
  const input = join(
    folder,
    readdirSync(folder).find((file) => file.startsWith('a.')),
  );
  const call = (flags) => [
    'run',
    space.write('c.json', own.contract),
    '--input',
    input,
    '--fresh',
    ...flags,
  ];
  const own = {
    space,
    input,
    contract: parse(readFileSync(join(folder, 'contract.yaml'), 'utf8')),
    /** Returns the warnings. */
    run: (...flags) => space.ok(call(flags)).stderr,
    refusal() {
      const { status, stderr } = space.run(call([]));
      assert.equal(status, 2, stderr);
      return stderr;
    },
    /** Takes init's proposal as the contract, and starts an empty store. */
    init() {
      const { stdout } = space.ok(['init', input]);
      own.contract = parse(stdout);
      for (const file of readdirSync(space.dir)) rmSync(join(space.dir, file), { recursive: true });
      return stdout;
    },
    /** Each window's start, as a time of day, and some of its columns as text. */
    results: (...columns) =>
      space
        .show('results')
        .map((row) => [row.window_start.slice(11, 16), ...columns.map((one) => row[one])].join(' '))
        .sort(),
    fates() {
      const [{ counted, duplicate, diverted, rejected }] = space.show('health');
      return { counted, duplicate, lost: diverted + rejected };
    },
    audit: () => space.ok(['audit']).stdout,
  };
  return own;
}

/** The YAML that a message advises after some words. */
function advised(message, words) {
  const [, yaml] = new RegExp(`${words} (\\{.*\\})`).exec(message) ?? [];
  assert.ok(yaml, message);
  return parse(yaml);
}

const EXPORTS = {
  'access-log'({ refusal, space, input }) {
    const message = /access log, which is not a supported format/;
    assert.match(refusal(), message);
    assert.match(space.run(['init', input]).stderr, message);
  },

  'amended-receipts'({ run, audit, contract, space, results }) {
    run();
    assert.match(audit(), /2 ids came again with other values.*events\.revision/s);
    Object.assign(contract.events, { revision: 'a', deleted: "status == 'void'" });
    assert.match(run(), /repair/);
    space.ok(['repair']);
    assert.deepEqual(results('n', 'revenue'), ['09:00 1 100']);
    audit();
  },

  'concatenated-json'({ run, results, init }) {
    assert.equal(run(), '');
    assert.deepEqual(results('n', 's'), ['10:00 3 6']);
    assert.match(init(), /from 3 records/);
  },

  'date-and-time-columns'({ run, contract, results, init, fates }) {
    const warning = run();
    assert.match(warning, /"Date" holds dates with no time of day/);
    contract.fields = advised(warning, 'fields:');
    contract.events.time = 'at';
    assert.equal(run(), '');
    assert.deepEqual(results('count'), ['10:00 1', '10:20 1', '11:10 1', '12:45 1']);
    init();
    assert.equal(run(), '');
    assert.deepEqual([results('count'), fates().lost], [['10:00 2', '11:00 1', '12:00 1'], 0]);
  },

  'dup-new-timestamp'({ run, audit, contract, space, results }) {
    run();
    assert.match(audit(), /1 id came again.*window.*events\.revision/s);
    contract.events.revision = 'receivedAt';
    run();
    space.ok(['repair']);
    const counted = results('n', 's').filter((row) => row.split(' ')[1] !== '0');
    assert.deepEqual(counted, ['11:00 1 50']);
    audit();
  },

  'fall-back-hour'({ run, results, init }) {
    assert.equal(run(), '');
    assert.deepEqual(results('count'), ['07:00 1', '07:30 2', '08:00 1', '08:30 1', '09:00 1']);
    assert.match(init(), /^ {2}timeZone: America\/Denver/m);
  },

  'ga4-param-field'({ refusal, run, contract, results }) {
    contract.fields = advised(refusal(), 'fields:');
    Object.assign(contract.consumers.c, {
      key: 'page',
      measures: { n: 'count', ms: 'sum(engaged_ms)' },
    });
    assert.equal(run(), '');
    assert.deepEqual(results('key', 'n', 'ms'), ['10:00 /a 2 150']);
  },

  'ga4-params-id-long'({ run, fates }) {
    assert.equal(run(), '');
    assert.deepEqual(fates(), { counted: 2, duplicate: 1, lost: 0 });
  },

  'id-null-part'({ run, contract, fates }) {
    const warning = run();
    assert.match(warning, /2 events lacked part of the id, as "user_id"/);
    contract.fields = advised(warning, 'fields:');
    contract.events.id[0] = 'id_part';
    assert.equal(run(), '');
    assert.deepEqual(fates(), { counted: 2, duplicate: 2, lost: 0 });
  },

  'init-bundle-id'({ init, run, fates }) {
    assert.match(init(), /# id: event_bundle_sequence_id .*upload/);
    assert.equal(run(), '');
    assert.deepEqual(fates(), { counted: 12, duplicate: 0, lost: 0 });
  },

  'init-counter-as-arrival'({ init, run, space, fates }) {
    assert.doesNotMatch(init(), /net\.sent/);
    assert.equal(run(), '');
    assert.deepEqual(fates(), { counted: 12, duplicate: 0, lost: 0 });
    assert.ok(space.show('results').every(({ emitted_at }) => emitted_at.startsWith('2026-03-02')));
  },

  'java-zoned-time'({ run, results, init }) {
    assert.equal(run(), '');
    assert.deepEqual(results('count'), ['10:00 3']);
    assert.match(init(), /^ {2}time: time /m);
  },

  'newest-first'({ run, results, init }) {
    const warning = run();
    assert.match(warning, /newest first.*--sort/);
    assert.doesNotMatch(warning, /set events\.arrival/i);
    assert.equal(run('--sort'), '');
    const minutes = Array.from(
      { length: 24 },
      (_, at) => `10:${String(at + 1).padStart(2, '0')} 1`,
    );
    assert.deepEqual(results('count'), minutes);
    assert.match(init(), /--sort.* delay: 0 /s);
  },

  'pubsub-pull-dump'({ refusal, run, contract, results, init, fates }) {
    contract.events.body = advised(refusal(), 'events.body to');
    assert.equal(run(), '');
    assert.deepEqual(results('key', 'n', 's'), ['10:00 north 3 60']);
    init();
    assert.equal(run(), '');
    assert.deepEqual(results('total_amount'), ['10:01 10', '10:02 20', '10:03 30']);
    assert.equal(fates().lost, 0);
  },

  'week-starts-thursday'({ run, contract, space }) {
    contract.consumers.weekly.window = '1w';
    assert.equal(run(), '');
    const weeks = space.show('results').map((row) => [row.window_start.slice(0, 10), row.count]);
    assert.deepEqual(weeks, [['2026-03-02', 7]]);
  },
};

test('every export has a test', NEEDS_FILES, () => {
  assert.deepEqual(Object.keys(EXPORTS), readdirSync(FILES).sort());
});

for (const [name, check] of Object.entries(EXPORTS)) {
  test(`${name} gives its result, or names its mend`, NEEDS_FILES, (t) => check(exportIn(t, name)));
}
