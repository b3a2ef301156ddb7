import { generate } from '../../sources/generate.js';
import { printLines } from '../common/output.js';
import { timeFlag } from '../common/time-flags.js';
import type { GenerateArgs } from './options.js';

export async function action(args: GenerateArgs): Promise<void> {
  const lines: string[] = [];
  for (const event of generate({ ...args, startMs: timeFlag('start', args.start) })) {
    if (lines.push(JSON.stringify(event)) >= 1000) await printLines(lines.splice(0));
  }
  await printLines(lines);
}
