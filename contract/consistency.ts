import { isAdditive, kindsWhere, measureColumns } from '../model/measures/measures.js';
import { DAY_MS } from '../model/time/duration.js';
import { byKind, fieldsOf, RESERVED_COLUMNS } from './contract.js';
import type { Consumer, Contract, WindowConsumer } from './contract.js';
import type { Problem } from './document.js';
import type { WrittenConsumer, WrittenContract } from './schema.js';

const CONSUMER_NAME = /^[A-Za-z][\w-]{0,99}$/;
const MEASURE_NAME = /^[A-Za-z]\w{0,99}$/;
const WINDOW_KEYS = ['timeZone', 'earlyEvery', 'lateEvery', 'sink', 'panes', 'measures'] as const;

/** Settings that are each valid, but that together would give wrong numbers or be ignored. */
export function contractProblems(contract: Contract, written: WrittenContract): Problem[] {
  const problems = [...sharedProblems(contract, written)];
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

function at(path: Problem['path'], message: string): Problem {
  return { path, message };
}

function* sharedProblems(contract: Contract, { watermark }: WrittenContract): Iterable<Problem> {
  const { events, consumers } = contract;
  if (consumers.length === 0) yield at(['consumers'], 'is empty. Add one: total: {window: 1m}.');
  if (watermark.partitions.length > 0 && events.partition === undefined) {
    yield at(['watermark', 'partitions'], 'needs events.partition, the field that names them.');
  }
  const canIdle = consumers.some((consumer) => consumer.watermark.idleAfterMs !== undefined);
  if (watermark.whenAllIdle === 'advance' && !canIdle) {
    yield at(['watermark', 'whenAllIdle'], 'no partition can be idle. Set watermark.idleAfter.');
  }
  const stored = fieldsOf({
    ...contract,
    events: { ...events, required: [] },
    consumers: consumers.map((consumer) => ({ ...consumer, where: [] })),
  });
  for (const redacted of events.redact) {
    const leak = stored.find((name) => `${name}.`.startsWith(`${redacted}.`));
    if (leak === undefined) continue;
    yield at(
      ['events', 'redact'],
      `"${leak}" would still be stored, as a time, id, key or measure. Use another field there, or do not redact it.`,
    );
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
      yield* paneProblems(windowed);
      yield* measureProblems(windowed);
    },
    *absence() {
      for (const key of ['window', ...WINDOW_KEYS] as const) {
        if (written[key] === undefined) continue;
        yield at([key], 'does not apply to an absence consumer. Remove it, or remove absence.');
      }
    },
  });
}

function* paneProblems({ sink, mode, window }: WindowConsumer): Iterable<Problem> {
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
  if (window.timeZone !== undefined && DAY_MS % window.sizeMs && window.sizeMs % DAY_MS) {
    yield at(
      ['window'],
      'cannot align to local midnight. Use whole days, or a length that divides 1d.',
    );
  }
}

function* measureProblems({ measures, mode }: WindowConsumer): Iterable<Problem> {
  if (measures.length === 0) yield at(['measures'], 'is empty. Name one, or remove the key.');
  const taken = new Set(RESERVED_COLUMNS);
  for (const measure of measures) {
    const path = ['measures', measure.name];
    if (!MEASURE_NAME.test(measure.name)) {
      yield at(
        path,
        'the name becomes a column name. Start with a letter; use letters, digits and _.',
      );
    }
    for (const column of measureColumns(measure).map(({ name }) => name.toLowerCase())) {
      if (taken.has(column)) yield at(path, `rows already have a column "${column}". Rename it.`);
      taken.add(column);
    }
    if (mode === 'discarding' && !isAdditive(measure)) {
      yield at(
        path,
        `deltas of a ${measure.kind} do not add up, so it cannot have discarding panes. Use sink: keyed with accumulating panes, or ${kindsWhere((kind) => kind.isAdditive).join(' and ')} only.`,
      );
    }
  }
}
