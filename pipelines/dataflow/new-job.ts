import { addedMeasures, breakingChanges, breakingEventChanges } from '../../contract/changes.js';
import type { Consumer, Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { suggest } from '../../contract/suggest.js';
import type { Catalog, StoredConsumer } from '../../store/catalog.js';
import { newId, type ConsumerIdentity, type RunIdentity } from '../../store/identity.js';
import type { Fresh } from '../start.js';

export const RUNNER = 'dataflow';

/** A new job continues the lineages of the last job on its subscription, and no others. */
export function identityOfNewJob(
  catalog: Catalog,
  { contract, source, fresh }: { contract: Contract; source: string; fresh: Fresh },
): RunIdentity {
  const names = contract.consumers.map(({ name }) => name);
  const renewed = fresh === true ? names : fresh || [];
  const unknown = renewed.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`--fresh: there is no consumer "${unknown}". ${suggest(unknown, names)}`);
  }
  const identities = contract.consumers.map((consumer) => {
    const { name } = consumer;
    const stored = catalog.consumers.find((one) => one.consumer.name === name);
    if (!stored || renewed.includes(name)) return [name, { lineageId: newId() }] as const;
    const identity = continued(stored, consumer, contract, source);
    if (catalog.runs.at(-1)!.contract.consumers.every((one) => one.name !== name)) {
      throw new UsageError(
        `The consumer ${name} was left out of the last job, and has missed events. Add --fresh ${name} to start a new lineage for it.`,
      );
    }
    return [name, identity] as const;
  });
  return { runId: newId(), consumers: Object.fromEntries(identities) };
}

function continued(
  { consumer: before, lineageId, runs }: StoredConsumer,
  after: Consumer,
  contract: Contract,
  source: string,
): ConsumerIdentity {
  const { name } = after;
  const last = runs.at(-1);
  if (last?.runner !== RUNNER || last.source !== source) {
    const origin = last ? `a ${last.runner} run on ${last.source}` : 'another run';
    throw new UsageError(
      `The destination has rows of ${name} from ${origin}. Add --fresh to start a new lineage (nothing is deleted), or choose another dataset.`,
    );
  }
  const changed = breakingChanges(before, after).map((setting) => `consumers.${name}.${setting}`);
  // A job hands no partitions on, and has seen events up to about the present.
  const events = breakingEventChanges(last.contract, contract, Date.now());
  changed.push(...events.filter((setting) => setting !== 'events.partition'));
  if (changed.length > 0) {
    throw new UsageError(
      `After a change to ${changed.join(', ')}, new rows would not add up with the old. Add --fresh ${name} to start a new lineage for it, or undo the change.`,
    );
  }
  const added = addedMeasures(before, after).map((measure) => [measure, Date.now()] as const);
  const { measuresAddedAtMs } = last.identity.consumers[name]!;
  return { lineageId, measuresAddedAtMs: { ...measuresAddedAtMs, ...Object.fromEntries(added) } };
}
