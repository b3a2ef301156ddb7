import { readBatches } from '../../sources/files/read.js';
import { proposeContract } from '../../tools/init/propose.js';
import { warn } from '../common/terminal.js';
import type { InitArgs } from './options.js';

export async function action({ sample, time, arrival, timeFormat }: InitArgs): Promise<void> {
  const batches = readBatches([sample], undefined, warn);
  const { text, warnings } = await proposeContract(batches, { time, arrival, timeFormat });
  process.stdout.write(text);
  for (const warning of warnings) warn(warning);
}
