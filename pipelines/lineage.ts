import { addedMeasures } from '../contract/changes.js';
import { measuresOf, type Contract } from '../contract/contract.js';
import { findNamed } from '../contract/suggest.js';
import type { ConsumerIdentity, RunIdentity } from '../store/identity.js';

/** `true`: a new run. A list: a new lineage for each of these consumers. */
export type Fresh = boolean | readonly string[];

/** The consumers that start a new lineage. */
export function renewedBy(fresh: Fresh, { consumers }: Contract): readonly string[] {
  const lacks = '--fresh: the contract has no consumer';
  if (fresh === true) return consumers.map(({ name }) => name);
  return (fresh || []).map((name) => findNamed(consumers, name, lacks).name);
}

/** A lineage that goes on. A measure that it gains is empty in the windows begun by `largestTimeMs`. */
export function continuedIdentity(
  name: string,
  last: { contract: Contract; identity: RunIdentity },
  contract: Contract,
  largestTimeMs: number | null,
): ConsumerIdentity {
  const identity = last.identity.consumers[name]!;
  const measuresIn = ({ consumers }: Contract) =>
    consumers.filter((one) => one.name === name).flatMap(measuresOf);
  const added = addedMeasures(measuresIn(last.contract), measuresIn(contract));
  if (largestTimeMs === null || added.length === 0) return identity;
  const times = Object.fromEntries(added.map((measure) => [measure, largestTimeMs]));
  return { ...identity, measuresAddedAtMs: { ...identity.measuresAddedAtMs, ...times } };
}
