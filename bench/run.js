// npm run bench -- [EVENTS…] [--rounds N] [--no-flink] [--headline]
// Checks that Latemark, Flink and plain Node agree, then times them in turn. Unless --headline, it goes
// on to other producers' files, more consumers, the audit and expressions. It exits 1 if a target against Flink is missed.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { assertSame, ownOutput, peerOutput } from './agreement.js';
import { duckdbPeer } from './duckdb.js';
import { flinkPeer } from './flink.js';
import {
  BENCH,
  contractWith,
  emptyStore,
  execute,
  inTurn,
  latemark,
  plainNode,
  printFigures,
  reportTarget,
  SETTINGS,
  WORK,
  workload,
} from './measure.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    'no-flink': { type: 'boolean' },
    headline: { type: 'boolean' },
  },
});
const sizes = positionals.length > 0 ? positionals.map(Number) : [10_000, 1_000_000, 5_000_000];

/** From this size on, being ahead is not enough. */
const HEADLINE = { events: 5_000_000, wall: 0.75, cpu: 0.7, mib: 350 };

const flink = values['no-flink'] ? undefined : flinkPeer(SETTINGS);
const duckdb = duckdbPeer();

/** DuckDB counts every distinct event, the too-late ones too. */
function assertCountsAll(totals, input) {
  const rows = readFileSync(totals, 'utf8').trim().split('\n');
  const counted = rows.reduce((sum, row) => sum + Number(row.split(',')[2]), 0);
  const distinct = execute('sh', ['-c', `cut -d '"' -f 4 "$0" | LC_ALL=C sort -u | wc -l`, input]);
  assert.equal(counted, Number(distinct.stdout), 'DuckDB did not count each id once');
}

console.log('| Events | Program | Wall s | CPU s | Peak MiB |\n|--:|---|--:|--:|--:|');
const targets = [];
for (const size of sizes) {
  const input = workload(size);
  const run = (name, ledger) => () =>
    latemark('run', contractWith(name, { ledger }), '--input', input, '--store', emptyStore(name));
  const jobs = {
    Latemark: run('ledger', true),
    ...(flink && { 'Flink 2.2': () => flink(input, join(WORK, 'out-flink')) }),
    'Latemark, ledger off': run('plain', false),
    'Plain Node': () => plainNode(input),
    'DuckDB 1.5': () => duckdb(input, join(WORK, 'out-duckdb.csv')),
  };
  const figures = inTurn(jobs, Number(values.rounds));
  const expected = peerOutput(join(WORK, 'out-node'));
  for (const name of ['plain', 'ledger']) {
    assertSame(`Latemark (${name})`, await ownOutput(join(WORK, `${name}.db`)), expected);
  }
  if (flink) assertSame('Flink', peerOutput(join(WORK, 'out-flink')), expected);
  assertCountsAll(join(WORK, 'out-duckdb.csv'), input);

  const label = size.toLocaleString('en-US');
  printFigures(label, figures);
  const { Latemark: own, 'Flink 2.2': peer } = figures;
  const isHeadline = size >= HEADLINE.events;
  if (isHeadline) targets.push([`At ${label}, peak MiB`, own.mib, HEADLINE.mib]);
  for (const figure of !peer ? [] : isHeadline ? ['wall', 'cpu'] : ['wall', 'cpu', 'mib']) {
    const most = isHeadline ? HEADLINE[figure] : 1;
    targets.push([`At ${label}, ${figure} against Flink's`, own[figure] / peer[figure], most]);
  }
}
console.log();
const areMet = targets.map((target) => reportTarget(...target));
process.exitCode = areMet.includes(false) ? 1 : 0;

for (const script of values.headline
  ? []
  : ['producers.js', 'scaling.js', 'audit.js', 'computed.js']) {
  console.log();
  const args = [join(BENCH, script), String(Math.max(...sizes)), values.rounds];
  execute(process.execPath, args, { stdio: ['ignore', 'inherit', 'pipe'] });
}
