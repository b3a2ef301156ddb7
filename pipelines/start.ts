import { isDeepStrictEqual } from 'node:util';
import { changesText, refusedChanges } from '../contract/changes.js';
import type { Contract } from '../contract/contract.js';
import { UsageError } from '../contract/errors.js';
import type { Catalog } from '../store/catalog.js';
import { newId, newIdentity, type ConsumerIdentity, type RunIdentity } from '../store/identity.js';
import { traitsOf } from './connectors.js';
import { continuedIdentity, renewedBy, type Fresh } from './lineage.js';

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
  const renewed = renewedBy(fresh, contract);
  refuseRecased(names, catalog, storeLabel);
  const renewsAll = names.every((name) => renewed.includes(name));
  // With no consumer left to continue, files are read again from their start.
  const startsOver = renewsAll && (saved?.isFinalised || traitsOf(source).canBeReadAgain);
  if (fresh === true || catalog.runs.length === 0 || startsOver) {
    const identity = newIdentity(contract);
    const blank = { attempt: 1, samples: 0, isFinalised: false, largestTimeMs: null };
    const run = { contract, identity, source, ...blank };
    return { run, isResumed: false, cleared: [], isChanged: true };
  }
  const isOwn = saved !== undefined && saved.identity.runId === catalog.runs.at(-1)!.runId;
  if (!isOwn || (traitsOf(saved.source).hasAddress && saved.source !== source)) {
    throw new UsageError(
      `${storeLabel} holds the rows of another run. Add --fresh to start a new lineage beside them (nothing is deleted), or use another store.`,
    );
  }
  if (saved.isFinalised && renewed.length > 0) {
    throw new UsageError(
      `The run in ${storeLabel} is finalised, so it has no more input for ${renewed.join(', ')}. Use --fresh with no name to run every consumer again.`,
    );
  }
  const idle = saved.isFinalised
    ? refusedChanges('finalised', saved.contract, contract, saved.largestTimeMs)
    : [];
  if (idle.length > 0) {
    throw new UsageError(
      `The run in ${storeLabel} is finalised, so a change to ${changesText(idle)} has nothing to act on. Undo it, or run again with --fresh; nothing is deleted. repair --contract reads rejected input another way.`,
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
  if (!saved.contract.consumers.some((consumer) => consumer.name === name)) {
    const old = catalog.consumers.find(({ consumer }) => consumer.name === name);
    if (old) throw refuse(`The consumer ${name} was removed, has missed events, and is now back.`);
    return undefined;
  }
  const refused = refusedChanges('resume', saved.contract, contract, saved.largestTimeMs);
  const settingsOf = (consumer?: string) =>
    refused.flatMap((change) => (change.consumer === consumer ? change.setting : [])).join(', ');
  if (settingsOf()) throw refuse(`The run has rows, and ${settingsOf()} changed.`, '--fresh');
  if (settingsOf(name))
    throw refuse(`The consumer ${name} has rows, and its ${settingsOf(name)} changed.`);
  return continuedIdentity(name, saved, contract, saved.largestTimeMs);
}
