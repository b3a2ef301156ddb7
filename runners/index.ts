export { fromJson, toJson } from './coders.js';
export { DataflowApi } from './dataflow/api.js';
export { checkSettings } from './dataflow/options.js';
export { BEAM_VERSION } from './dataflow/python.js';
export { DirectJob } from './direct/job.js';
export { claimDoFns, defineFlatMap, instantiate, registerFactory } from './dofn.js';
export { transform } from './graph.js';
export { runJob } from './portable/run-job.js';
export { groupByKey, impulse, Pipeline, proto, Root, windowInto } from './sdk.js';
