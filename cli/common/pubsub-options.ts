import { duration, wholeNumber } from './options.js';

export const pubSubOptions = {
  project: { type: 'string', requiresArg: true, describe: 'The project of a short Pub/Sub name' },
  'pubsub-endpoint': {
    type: 'string',
    requiresArg: true,
    describe: 'HOST:PORT of a regional or private Pub/Sub endpoint',
  },
} as const;

/** The flags of `run` that serve a run which is left running. */
export const liveOptions = {
  subscription: {
    type: 'string',
    requiresArg: true,
    conflicts: 'input',
    describe: 'Read this Pub/Sub subscription until stopped',
  },
  ...pubSubOptions,
  'max-outstanding': {
    type: 'number',
    coerce: wholeNumber('max-outstanding'),
    describe: 'Messages held before they are acknowledged',
    defaultDescription: '20000',
  },
  'redelivery-horizon': {
    type: 'string',
    coerce: duration('redelivery-horizon'),
    describe: 'Recognise a redelivered message for this long',
    defaultDescription: '10m',
  },
  'max-remembered-ids': {
    type: 'number',
    coerce: wholeNumber('max-remembered-ids'),
    describe: 'End that horizon sooner, after this many newer messages',
    defaultDescription: '2000000',
  },
  'backlog-wait': {
    type: 'string',
    coerce: duration('backlog-wait'),
    describe: 'Take a silence this long to mean that no older message is on its way',
    defaultDescription: '1m',
  },
  'metrics-port': {
    type: 'number',
    coerce: wholeNumber('metrics-port', 0),
    describe: 'Serve Prometheus metrics at /metrics; 0 picks a free port',
  },
  'metrics-host': {
    type: 'string',
    requiresArg: true,
    implies: 'metrics-port',
    describe: 'The address that the metrics listen on',
    defaultDescription: '127.0.0.1',
  },
} as const;
