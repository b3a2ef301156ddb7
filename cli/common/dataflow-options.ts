import { UsageError } from '../../contract/errors.js';
import { requiredFlag, textFlag } from '../../formats/flags.js';

export const dataflowOptions = {
  project: requiredFlag('The Google Cloud project of the job'),
  region: requiredFlag('The region of the job, such as us-central1'),
  'dataflow-endpoint': {
    ...textFlag("Replaces Dataflow's URL. One on this machine is sent no credentials"),
    coerce(url: string) {
      if (URL.canParse(url) && /^(https:|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?\/?$)/.test(url)) {
        return new URL(url).origin;
      }
      throw new Error('--dataflow-endpoint takes an https URL, or http://localhost:PORT.');
    },
  },
} as const;

/** An unset shell variable gives an empty value. */
export function noneEmpty(options: Record<string, object>) {
  return (args: Record<string, unknown>): true => {
    for (const flag of Object.keys(options)) {
      if (args[flag] === '') throw new UsageError(`--${flag} cannot be empty.`);
    }
    return true;
  };
}
