import { contractProblems } from './consistency.js';
import type { Consumer, Contract } from './contract.js';
import { SourceDocument, type Path } from './document.js';
import { toMeasure } from './measures.js';
import { toWindows } from './windows.js';
import { contractSchema, type WrittenConsumer, type WrittenContract } from './schema.js';

/** Validates a contract written in YAML or JSON. `file` is the name that errors give. */
export function parseContract(text: string, file = 'contract'): Contract {
  const document = new SourceDocument(text, file);
  return contractIn(document, document.value);
}

/** Validates a contract that stands at `under` in a larger document. */
export function contractIn(document: SourceDocument, value: unknown, under: Path = []): Contract {
  const written = document.validate(contractSchema, value, under);
  const { maxFutureSkew, ...events } = written.events;
  const contract: Contract = {
    events: { ...events, maxFutureSkewMs: maxFutureSkew },
    ledger: written.ledger,
    retention: { ledgerMs: written.retention.ledger, payloadsMs: written.retention.payloads },
    consumers: Object.entries(written.consumers).map(([name, consumer]) =>
      toConsumer(name, consumer, written.watermark),
    ),
  };
  const problems = contractProblems(contract, written);
  if (problems.length > 0) throw document.error(problems, under);
  // Drops the undefined members, so that a contract equals its stored copy.
  return JSON.parse(JSON.stringify(contract)) as Contract;
}

function toConsumer(
  name: string,
  written: WrittenConsumer,
  { delay, idleAfter, ...shared }: WrittenContract['watermark'],
): Consumer {
  const common = {
    name,
    key: written.key,
    where: Object.entries(written.where).map(([field, values]) => ({ field, values })),
    watermark: {
      ...shared,
      delayMs: written.delay ?? delay,
      idleAfterMs: written.idleAfter ?? idleAfter,
    },
    allowedLatenessMs: written.allowedLateness,
    tooLate: written.tooLate,
  };
  if (written.absence !== undefined) return { ...common, kind: 'absence', gapMs: written.absence };
  return {
    ...common,
    kind: 'window',
    ...toWindows(written),
    early: written.earlyEvery,
    late: written.lateEvery ?? { events: 1 },
    sink: written.sink,
    mode: written.panes ?? (written.sink === 'additive' ? 'discarding' : 'accumulating'),
    measures: Object.entries(written.measures ?? { count: 'count' }).map(toMeasure),
  };
}
