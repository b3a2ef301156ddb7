import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { LimitError } from '../contract/errors.js';

const MIB = 2 ** 20;
/** V8 aborts, with no word of the cause, soon after this share of its heap is in use. */
const FULL = 0.75;
/** Until this share, what is in use may be mostly garbage. */
const WORTH_COLLECTING = 0.85;

/** V8 reports one limit for both its generations, and only the old one can hold a job's state. */
function oldGenerationBytes(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const given = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1);
  return given ? Number(given[1]) * MIB : 0.9 * getHeapStatistics().heap_size_limit;
}

const limitBytes = oldGenerationBytes();

function usedShare(): number {
  const old = getHeapSpaceStatistics().filter(({ space_name: name }) => !name.startsWith('new_'));
  return old.reduce((sum, space) => sum + space.space_used_size, 0) / limitBytes;
}

/** Call it between pieces of work whose memory adds up. */
export function checkHeap(): void {
  if (usedShare() < WORTH_COLLECTING) return;
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  if (usedShare() < FULL) return;
  const mebibytes = Math.round(limitBytes / MIB);
  throw new LimitError(
    `This needs more than Node's heap of ${mebibytes} MiB. Raise that limit, as with NODE_OPTIONS=--max-old-space-size=${2 * mebibytes}, or check that no key is an id and that the watermark moves.`,
  );
}
