// The Beam SDK enters the project here. `pvalue` must load first, or a circular import throws.
import './sdk-support.js';
export { P, PCollection, Root } from 'apache-beam/pvalue';
import type { PTransform } from 'apache-beam/transforms/transform';
export { Context, globalRegistry, type Coder } from 'apache-beam/coders/coders';
export {
  BytesCoder,
  IntervalWindowCoder,
  IterableCoder,
  KVCoder,
  PaneInfoCoder,
} from 'apache-beam/coders/standard_coders';
export { Pipeline } from 'apache-beam/internal/pipeline';
export { deserializeFn } from 'apache-beam/internal/serialize';
export type { ProcessBundleDescriptor } from 'apache-beam/proto/beam_fn_api';
export { JobState_Enum } from 'apache-beam/proto/beam_job_api';
export * as proto from 'apache-beam/proto/beam_runner_api';
export { FixedWindowsPayload } from 'apache-beam/proto/standard_window_fns';
export { PipelineResult, Runner } from 'apache-beam/runners/runner';
export { requireForSerialization } from 'apache-beam/serialization';
export { flatten } from 'apache-beam/transforms/flatten';
export type { CombineFn } from 'apache-beam/transforms/group_and_combine';
export { combinePerKey, groupByKey, impulse } from 'apache-beam/transforms/internal';
export { withName } from 'apache-beam/transforms/transform';
export { windowInto, type WindowFn } from 'apache-beam/transforms/window';
export { globalWindows } from 'apache-beam/transforms/windowings';
export { GlobalWindow, IntervalWindow, Timing } from 'apache-beam/values';
export type { KV, PaneInfo, Window, WindowedValue } from 'apache-beam/values';
export { encodeToBase64, registerOperatorConstructor } from 'apache-beam/worker/operators';
export type { IOperator, OperatorContext, Receiver } from 'apache-beam/worker/operators';
export { BundleProcessor } from 'apache-beam/worker/worker';

// The SDK declares that `apply` returns `any`, which would leave every graph unchecked.
declare module 'apache-beam/pvalue' {
  interface PCollection<T> {
    apply<Output>(transform: (input: PCollection<T>) => Output): Output;
    apply<Output extends PValue<unknown>>(transform: PTransform<PCollection<T>, Output>): Output;
  }
}
