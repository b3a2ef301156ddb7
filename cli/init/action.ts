import { parseContract } from '../../contract/parse.js';
import type { InputBatch } from '../../formats/input.js';
import { readSorted } from '../../sources/files/read-sorted.js';
import { readBatches } from '../../sources/files/read.js';
import { proposeContract } from '../../tools/init/propose.js';
import type { TimeHints } from '../../tools/init/times.js';
import { warn } from '../common/terminal.js';
import type { InitArgs } from './options.js';

export async function action({ sample, sort, time, arrival, timeFormat }: InitArgs): Promise<void> {
  const batches = readBatches([sample], undefined, warn);
  const hints = { time, arrival, timeFormat };
  const { text, warnings } = await (sort ? proposeSorted : proposeContract)(batches, hints);
  process.stdout.write(text);
  for (const warning of warnings) warn(warning);
}

/** A first proposal, from the start of the file, finds the times to sort all of it by. */
async function proposeSorted(batches: AsyncGenerator<InputBatch>, hints: TimeHints) {
  const seen: InputBatch[] = [];
  // Not `for await`, which would close the file when the sample is full.
  async function* start() {
    for (let next; !(next = await batches.next()).done;) {
      seen.push(next.value);
      yield next.value;
    }
  }
  async function* whole() {
    yield* seen.splice(0);
    yield* batches;
  }
  const contract = parseContract((await proposeContract(start(), hints)).text, 'the proposal');
  return proposeContract(readSorted(whole(), { contract }), { ...hints, wasSorted: true });
}
