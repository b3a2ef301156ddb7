import { wholeNumberFlag } from '../../formats/flags.js';

export const streamOptions = {
  events: { ...wholeNumberFlag('events', 'How many', undefined, 0), default: 1000 },
  seed: { ...wholeNumberFlag('seed', 'Fixes the stream', undefined, 0), default: 1 },
  disorder: {
    type: 'number',
    default: 1,
    coerce(value: number) {
      if (value >= 0 && value <= 1000) return value;
      throw new Error('--disorder takes a number from 0 to 1000.');
    },
    describe: 'Scales every delay; 0 is in order',
  },
  start: {
    type: 'string',
    describe: 'When the stream starts',
    defaultDescription: '2026-01-05T09:00Z',
  },
} as const;

export const STREAM_NAMES = ['checkout', 'mobile', 'market'] as const;
