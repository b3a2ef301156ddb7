import { isDeepStrictEqual } from 'node:util';
import type { Consumer, Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { readingOf } from '../../contract/meaning.js';
import { plural } from '../../model/text.js';
import { sizeOf } from '../../sources/files/batches.js';
import { readOnce } from '../../sources/files/read-once.js';
import { consumersNamed, readCatalog } from '../../store/catalog.js';
import type { Store } from '../../store/store.js';
import { inputFeed, within } from '../../tools/tune/input-feed.js';
import { ledgerFeed } from '../../tools/tune/ledger-feed.js';
import type { Feed } from '../../tools/tune/replay.js';
import { tune, type TuneReport } from '../../tools/tune/tune.js';
import { withStore } from '../common/open-store.js';
import { printJson, printLines, printRows } from '../common/output.js';
import { pickConsumer } from '../common/pick-consumer.js';
import { readContract } from '../common/read-contract.js';
import { warn } from '../common/terminal.js';
import { rangeOf } from '../common/time-flags.js';
import type { TuneArgs } from './options.js';
import { frontierRows, tuneLines } from './print.js';

export async function action(args: TuneArgs): Promise<void> {
  if (args.sort && !args.input) {
    throw new UsageError('--sort needs --input: a ledger is replayed in the order of its run.');
  }
  const contract = args.contract === undefined ? undefined : readContract(args.contract);
  const report = await (args.input
    ? tuneFiles(contract, args.input, args)
    : withStore(args, (store) => tuneLedger(contract, store, args)));
  if (args.format === 'json') await printJson(report);
  else if (args.format === 'table') await printLines(tuneLines(report));
  else await printRows([frontierRows(report)], args.format);
}

function tuneWith(consumer: Consumer, feed: Feed, args: TuneArgs): Promise<TuneReport> {
  const { fromMs, toMs } = rangeOf(args);
  const options = { delaysMs: args.delays, latenessesMs: args.latenesses, target: args.target };
  return tune(consumer, within(feed, fromMs, toMs), options);
}

async function tuneFiles(contract: Contract | undefined, paths: string[], args: TuneArgs) {
  if (!contract) throw new UsageError('Name the contract: latemark tune CONTRACT --input FILE.');
  if (paths.length === 0) throw new UsageError('--input needs a file.');
  if (!args.delays && paths.some((path) => sizeOf(path) === undefined)) {
    throw new UsageError(
      'A pipe can be read only once, and choosing delays takes a first pass. Give --delays, or a file.',
    );
  }
  const consumer = pickConsumer(contract.consumers, args.consumer);
  let passes = 0;
  const rejected = { count: 0, first: '' };
  const read = () => {
    const told = passes++ === 0 ? { warn, warnOfOrder: warn } : {};
    return readOnce({ contract, paths, changedFiles: 'new', sort: args.sort, ...told });
  };
  const feed = inputFeed(contract, consumer, read, ({ message }, { source, position }) => {
    if (passes === 1 && rejected.count++ === 0)
      rejected.first = `${source}:${position}: ${message}`;
  });
  try {
    return await tuneWith(consumer, feed, args);
  } finally {
    if (rejected.count > 0) {
      warn(`Left out ${plural(rejected.count, 'rejected record')}. The first is ${rejected.first}`);
    }
  }
}

async function tuneLedger(contract: Contract | undefined, store: Store, args: TuneArgs) {
  const catalog = await readCatalog(store);
  if (catalog.consumers.length === 0) {
    throw new UsageError(`${store.label} holds no run to tune. Give the events with --input.`);
  }
  const all = contract?.consumers ?? catalog.consumers.map((stored) => stored.consumer);
  const consumer = pickConsumer(all, args.consumer);
  const lineage = consumersNamed(catalog, consumer.name)[0]!;
  const { consumer: recorded, runs } = lineage;
  if (!runs.some((run) => run.contract.ledger)) {
    throw new UsageError(
      `${store.label} was written with ledger: false. Give the events with --input.`,
    );
  }
  const selection = (one: Consumer, whole: Contract) => readingOf(whole, one).selection;
  const stored = runs.at(-1)!.contract;
  if (!isDeepStrictEqual(selection(consumer, contract ?? stored), selection(recorded, stored))) {
    throw new UsageError(
      `The ledger recorded ${consumer.name} with another key, filter or events section. Give the events with --input.`,
    );
  }
  return tuneWith(consumer, ledgerFeed(store, lineage, rangeOf(args)), args);
}
