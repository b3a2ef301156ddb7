// node --expose-gc bench/state-size.js [KEYS]
// The memory that one more open window, id or watched key takes: the constants of `latemark plan`.
import { parseContract, readInput } from '../dist/index.js';
import { JSON_LAYOUT } from '../dist/formats/index.js';
import { buildPipeline } from '../dist/pipelines/index.js';
import { DirectJob } from '../dist/runners/index.js';
import { HOSTED_SINK } from '../dist/sinks/index.js';

const keys = Number(process.argv[2] ?? 200_000);
const sink = { appender: () => () => {}, ledgerAppender: () => () => {} };

async function used() {
  for (let round = 0; round < 2; round++)
    await globalThis.gc({ type: 'major', execution: 'async' });
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function bytesEach(consumer, id = [], valueAt = () => 1.5) {
  const written = { events: { time: 't', id }, ledger: false, consumers: { it: consumer } };
  const pipeline = buildPipeline({
    contract: parseContract(JSON.stringify(written)),
    identity: { runId: 'run', consumers: { it: { lineageId: 'lineage' } } },
    read: readInput(),
    sink: HOSTED_SINK,
    profile: { kind: 'local', isScripted: false, isExpanded: false },
  });
  const job = await DirectJob.start(pipeline, { resources: { sink } });
  const before = await used();
  for (let position = 0; position < keys; position++) {
    const text = JSON.stringify({
      t: '2026-01-01T00:00Z',
      k: `key-${1e7 + position}`,
      v: valueAt(position),
      group: Math.floor(position / 500),
    });
    const value = { source: 'bench', layout: JSON_LAYOUT, records: [{ position, text }] };
    job.send({ kind: 'element', value });
  }
  const bytes = (await used()) - before;
  await job.close('stop');
  return Math.round(bytes / keys);
}

const measures = { a: 'count', b: 'sum(v)', c: 'min(v)', d: 'max(v)', e: 'mean(v)' };
console.log('Bytes each, with keys and ids of 12 characters');
console.log('window, 1 measure ', await bytesEach({ key: 'k', window: '1m' }));
console.log('window, 5 measures', await bytesEach({ key: 'k', window: '1m', measures }));
console.log('id                ', await bytesEach({ window: '1m' }, ['k']));
console.log('watched key       ', await bytesEach({ key: 'k', absence: '1m' }));
const only = (formula) => ({ window: '1m', measures: { a: formula } });
console.log('distinct value    ', await bytesEach(only('distinct(k)')));
// Each key's 500 values fill as many buckets.
const spread = { ...only('p95(v)'), key: 'group' };
console.log('percentile bucket ', await bytesEach(spread, [], (at) => 100 + (at % 500)));
