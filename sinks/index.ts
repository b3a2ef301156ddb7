export { bigQuerySink } from './bigquery.js';
export { HOSTED_SINK, writeRows } from './write.js';
