import { contractProblems } from './consistency.js';
import type { Consumer, Contract } from './contract.js';
import { at, SourceDocument, type Path } from './document.js';
import { UsageError } from './errors.js';
import { toMeasure } from './measures.js';
import { toWindows } from './windows.js';
import { contractSchema, type WrittenConsumer, type WrittenContract } from './schema.js';

/** Loads the module at a path that a contract names, and gives its hash. It throws `UsageError`. */
export type TransformLoader = (path: string) => string;

const refuseTransform: TransformLoader = () => {
  throw new UsageError("is loaded only from a contract's file. Use readContract(path).");
};

/** Validates a contract written in YAML or JSON. `file` is the name that errors give. */
export function parseContract(text: string, file = 'contract', load = refuseTransform): Contract {
  const document = new SourceDocument(text, file);
  return contractIn(document, document.value, [], load);
}

/** Validates a contract that stands at `under` in a larger document. */
export function contractIn(
  document: SourceDocument,
  value: unknown,
  under: Path = [],
  load = refuseTransform,
): Contract {
  const written = document.validate(contractSchema, value, under);
  const { maxFutureSkew, ...events } = written.events;
  const contract: Contract = {
    fields: written.fields,
    events: { ...events, maxFutureSkewMs: maxFutureSkew },
    ledger: written.ledger,
    retention: { ledgerMs: written.retention.ledger, payloadsMs: written.retention.payloads },
    consumers: Object.entries(written.consumers).map(([name, consumer]) =>
      toConsumer(name, consumer, written.watermark),
    ),
  };
  const problems = contractProblems(contract, written);
  if (problems.length > 0) throw document.error(problems, under);
  try {
    const file = written.transform;
    if (file !== undefined) contract.transform = { file, sha256: load(file) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw document.error([at(['transform'], error.message)], under);
  }
  // Drops the undefined members, so that a contract equals its stored copy.
  return JSON.parse(JSON.stringify(contract)) as Contract;
}

function toConsumer(
  name: string,
  written: WrittenConsumer,
  { delay, idleAfter, ...shared }: WrittenContract['watermark'],
): Consumer {
  const { where } = written;
  const isCondition = typeof where === 'string';
  const common = {
    name,
    key: written.key,
    where: Object.entries(isCondition ? {} : where).map(([field, values]) => ({ field, values })),
    condition: isCondition ? where : undefined,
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
