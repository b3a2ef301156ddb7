import { isDeepStrictEqual } from 'node:util';
import {
  addedMeasures,
  breakingChanges,
  breakingEventChanges,
  changedSettings,
} from '../contract/changes.js';
import type { Contract } from '../contract/contract.js';
import { UsageError } from '../contract/errors.js';
import { suggest } from '../contract/suggest.js';
import type { Catalog } from '../store/catalog.js';
import { newId, newIdentity, type ConsumerIdentity, type RunIdentity } from '../store/identity.js';

/** What a checkpoint says of the run as a whole. */
export interface SavedRun {
  contract: Contract;
  identity: RunIdentity;
  source: string;
  attempt: number;
  /** Health samples written. */
  samples: number;
  isFinalised: boolean;
  /** The largest event time seen; null before the first. */
  largestTimeMs: number | null;
}

/** `true`: a new run. A list: a new lineage for each of these consumers. */
export type Fresh = boolean | readonly string[];

export interface Start {
  run: SavedRun;
  isResumed: boolean;
  /** Consumers whose saved state must not be used. */
  cleared: string[];
  /** Whether the contract or a lineage differs from the saved run's. */
  isChanged: boolean;
}

interface Request {
  contract: Contract;
  source: string;
  fresh: Fresh;
  storeLabel: string;
}

/** Decides whether a run begins or resumes, and refuses what would change a number's meaning. */
export function planStart(request: Request, saved: SavedRun | undefined, catalog: Catalog): Start {
  const { contract, source, fresh, storeLabel } = request;
  const names = contract.consumers.map(({ name }) => name);
  const renewed = typeof fresh === 'boolean' ? [] : fresh;
  for (const name of renewed.filter((one) => !names.includes(one))) {
    throw new UsageError(
      `--fresh: the contract has no consumer "${name}". ${suggest(name, names)}`,
    );
  }
  refuseRecased(names, catalog, storeLabel);
  const renewsAll = names.every((name) => renewed.includes(name));
  // With no consumer left to continue, files are read again from their start.
  const startsOver = renewsAll && (saved?.isFinalised || source === 'files');
  if (fresh === true || catalog.runs.length === 0 || startsOver) {
    const identity = newIdentity(contract);
    const blank = { attempt: 1, samples: 0, isFinalised: false, largestTimeMs: null };
    const run = { contract, identity, source, ...blank };
    return { run, isResumed: false, cleared: [], isChanged: true };
  }
  const isOwn = saved !== undefined && saved.identity.runId === catalog.runs.at(-1)!.runId;
  if (!isOwn || (saved.source.startsWith('pubsub:') && saved.source !== source)) {
    throw new UsageError(
      `${storeLabel} holds the rows of another run. Add --fresh to start a new lineage beside them (nothing is deleted), or use another store.`,
    );
  }
  if (saved.isFinalised && renewed.length > 0) {
    throw new UsageError(
      `The run in ${storeLabel} is finalised, so it has no more input for ${renewed.join(', ')}. Use --fresh with no name to run every consumer again.`,
    );
  }
  const tooLate = saved.isFinalised ? changedSettings(saved.contract, contract) : [];
  if (tooLate.length > 0) {
    throw new UsageError(
      `The run in ${storeLabel} is finalised, so a change to ${tooLate.join(', ')} has nothing to act on. Undo it, or run again with --fresh; nothing is deleted. repair --contract reads rejected input another way.`,
    );
  }
  const consumers: Record<string, ConsumerIdentity> = {};
  for (const name of names) {
    const kept = renewed.includes(name) ? undefined : keptIdentity(name, contract, saved, catalog);
    consumers[name] = kept ?? { lineageId: newId() };
  }
  const identity = { runId: saved.identity.runId, consumers };
  const cleared = [...new Set([...names, ...Object.keys(saved.identity.consumers)])].filter(
    (name) => consumers[name]?.lineageId !== saved.identity.consumers[name]?.lineageId,
  );
  const run = { ...saved, contract, identity, source, attempt: saved.attempt + 1 };
  const isChanged = cleared.length > 0 || !isDeepStrictEqual(contract, saved.contract);
  return { run, isResumed: true, cleared, isChanged };
}

/** SQLite ignores letter case in a table's name, so the two consumers would share their tables. */
function refuseRecased(names: readonly string[], catalog: Catalog, storeLabel: string): void {
  for (const { consumer } of catalog.consumers) {
    const stored = consumer.name;
    const twin = names.find(
      (name) => name !== stored && name.toLowerCase() === stored.toLowerCase(),
    );
    if (twin === undefined) continue;
    throw new UsageError(
      `${storeLabel} has a consumer ${stored}, which differs from ${twin} only in letter case. Call it ${stored} or something else, or use another store.`,
    );
  }
}

/** Undefined for a consumer that is new. */
function keptIdentity(name: string, contract: Contract, saved: SavedRun, catalog: Catalog) {
  const refuse = (why: string, flag = `--fresh ${name}`) =>
    new UsageError(`${why} Undo that, or start a new lineage with ${flag}; nothing is deleted.`);
  const [before, after] = [saved.contract, contract].map(({ consumers }) =>
    consumers.find((consumer) => consumer.name === name),
  );
  if (!before) {
    const old = catalog.consumers.find(({ consumer }) => consumer.name === name);
    if (old) throw refuse(`The consumer ${name} was removed, has missed events, and is now back.`);
    return undefined;
  }
  const changed = breakingChanges(before, after!);
  const shared = breakingEventChanges(saved.contract, contract, saved.largestTimeMs);
  if (shared.length > 0)
    throw refuse(`The run has rows, and ${shared.join(', ')} changed.`, '--fresh');
  if (changed.length > 0) {
    throw refuse(`The consumer ${name} has rows, and its ${changed.join(', ')} changed.`);
  }
  const identity = saved.identity.consumers[name]!;
  const { largestTimeMs } = saved;
  const added = largestTimeMs === null ? [] : addedMeasures(before, after!);
  if (added.length === 0) return identity;
  const times = Object.fromEntries(added.map((measure) => [measure, largestTimeMs!]));
  return { ...identity, measuresAddedAtMs: { ...identity.measuresAddedAtMs, ...times } };
}
