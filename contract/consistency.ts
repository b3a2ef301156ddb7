import { measuredFields } from '../model/measures/measures.js';
import { REVISION_VALUES } from '../model/revisions.js';
import { expressionProblems } from './computing.js';
import { byKind, measuresOf } from './contract.js';
import type { Consumer, Contract, WindowConsumer } from './contract.js';
import { at, type Problem } from './document.js';
import { measureProblems } from './measures.js';
import { redactionProblems } from './redaction.js';
import { windowKeys, windowProblems } from './windows.js';
import type { WrittenConsumer, WrittenContract } from './schema.js';

const CONSUMER_NAME = /^[A-Za-z][\w-]{0,99}$/;
const WINDOW_KEYS = ['timeZone', 'earlyEvery', 'lateEvery', 'sink', 'panes', 'measures'] as const;

/** Settings that are each valid, but that together would give wrong numbers or be ignored. */
export function contractProblems(contract: Contract, written: WrittenContract): Problem[] {
  const problems = [...expressionProblems(contract)];
  if (problems.length === 0) problems.push(...redactionProblems(contract));
  problems.push(...sharedProblems(contract, written));
  const names = new Set<string>();
  for (const consumer of contract.consumers) {
    const own = [...consumerProblems(consumer, written.consumers[consumer.name]!)];
    if (names.has(consumer.name.toLowerCase())) {
      own.push(at([], 'differs from another name only in letter case. Rename one.'));
    }
    names.add(consumer.name.toLowerCase());
    problems.push(
      ...own.map(({ path, message }) => at(['consumers', consumer.name, ...path], message)),
    );
  }
  return problems;
}

function* sharedProblems(contract: Contract, { watermark }: WrittenContract): Iterable<Problem> {
  const { events, consumers } = contract;
  if (consumers.length === 0) yield at(['consumers'], 'is empty. Add one: total: {window: 1m}.');
  if (watermark.partitions.length > 0 && events.partition === undefined) {
    yield at(['watermark', 'partitions'], 'needs events.partition, the field that names them.');
  }
  if (events.revision !== undefined && events.id.length === 0) {
    yield at(['events', 'revision'], 'needs events.id, which says what is revised.');
  }
  if (events.revision !== undefined && !contract.ledger) {
    yield at(
      ['events', 'revision'],
      'needs the ledger, where a repair finds the earlier revisions.',
    );
  }
  if (events.deleted !== undefined && events.revision === undefined) {
    yield at(['events', 'deleted'], 'needs events.revision, which says what came last.');
  }
  for (const consumer of events.revision === undefined ? [] : consumers) {
    for (const field of measuredFields(measuresOf(consumer))) {
      if (!REVISION_VALUES.includes(field)) continue;
      yield at(
        ['consumers', consumer.name, 'measures'],
        `the ledger keeps a revision under the name ${field}. Name that field anew under fields.`,
      );
    }
  }
  const canIdle = consumers.some((consumer) => consumer.watermark.idleAfterMs !== undefined);
  if (watermark.whenAllIdle === 'advance' && !canIdle) {
    yield at(['watermark', 'whenAllIdle'], 'no partition can be idle. Set watermark.idleAfter.');
  }
}

function* consumerProblems(consumer: Consumer, written: WrittenConsumer): Iterable<Problem> {
  if (!CONSUMER_NAME.test(consumer.name)) {
    yield at(
      [],
      'the name becomes a table name. Start with a letter; use letters, digits, _ and -.',
    );
  }
  yield* byKind(consumer, {
    *window(windowed) {
      if (written.window === undefined) yield at([], 'needs a window (window: 1m) or an absence.');
      yield* windowProblems(written);
      yield* paneProblems(windowed);
      yield* measureProblems(windowed);
    },
    *absence() {
      for (const key of [...Object.keys(windowKeys), ...WINDOW_KEYS] as (keyof WrittenConsumer)[]) {
        if (written[key] === undefined) continue;
        yield at([key], 'does not apply to an absence consumer. Remove it, or remove absence.');
      }
    },
  });
}

function* paneProblems({ sink, mode }: WindowConsumer): Iterable<Problem> {
  if (sink === 'additive' && mode === 'accumulating') {
    yield at(
      ['panes'],
      'an additive sink would add up the totals: 3,100 + 3,260 = 6,360. Use panes: discarding, or sink: keyed.',
    );
  }
  if (sink === 'keyed' && mode === 'discarding') {
    yield at(
      ['panes'],
      'a keyed sink would overwrite the total with a delta: 3,100 becomes 160. Use panes: accumulating, or sink: additive.',
    );
  }
}
