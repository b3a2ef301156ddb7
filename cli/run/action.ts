import type { RunArgs } from './options.js';

export async function action(args: RunArgs): Promise<void> {
  if (args.runner === 'portable') return (await import('./portable.js')).runPortable(args);
  return (await import('./direct.js')).runDirect(args);
}
