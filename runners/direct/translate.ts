import { UsageError } from '../../contract/errors.js';
import { claimDoFns, DOFN_URN, PAR_DO_URN } from '../dofn.js';
import { RESHUFFLE_URN } from '../reshuffle.js';
import { flatten, proto, type ProcessBundleDescriptor } from '../sdk.js';
import { directUrn, replacements } from './operator.js';
import { Timeline } from './timeline.js';

const SHARED_OPERATORS = [PAR_DO_URN, DOFN_URN, flatten.urn];

/** A pipeline as one bundle for the SDK's `BundleProcessor`, with a timeline for each step. */
export class Translation {
  readonly descriptor: ProcessBundleDescriptor;
  readonly root = new Timeline();
  private readonly producers = new Map<string, string>();
  private readonly timelines = new Map<string, Timeline>();
  private readonly watermarkOwners = new Set<string>();

  constructor(pipeline: proto.Pipeline, useFastPaths: boolean) {
    const components = proto.Pipeline.clone(pipeline).components!;
    this.descriptor = { id: 'direct', ...components };
    claimDoFns(components.transforms);
    for (const id of pipeline.rootTransformIds) this.translate(id, useFastPaths);
  }

  timelineOf(transformId: string): Timeline {
    const { inputs, uniqueName } = this.descriptor.transforms[transformId]!;
    const above = Object.values(inputs).map((id) => this.timelineBelow(this.producers.get(id)!));
    if (new Set(above).size > 1) {
      throw new UsageError(`The direct runner cannot merge two watermarks (step ${uniqueName}).`);
    }
    return above[0] ?? this.root;
  }

  timelineBelow(transformId: string): Timeline {
    const timeline =
      this.timelines.get(transformId) ??
      (this.watermarkOwners.has(transformId) ? new Timeline() : this.timelineOf(transformId));
    this.timelines.set(transformId, timeline);
    return timeline;
  }

  private translate(id: string, useFastPaths: boolean): void {
    const step = this.descriptor.transforms[id]!;
    const urn = urnOf(step);
    const replacement = replacements.get(urn);
    if (replacement && (useFastPaths || !replacement.isFastPath)) {
      step.spec!.urn = directUrn(urn);
      if (replacement.ownsWatermark) this.watermarkOwners.add(id);
      this.prune(step);
    } else if (urn === RESHUFFLE_URN) {
      // One process has nothing to spread, and retries nothing.
      step.spec!.urn = flatten.urn;
      this.prune(step);
    } else if (step.subtransforms.length > 0 || urn === '') {
      for (const part of step.subtransforms) this.translate(part, useFastPaths);
      return;
    } else refuseUnsupported(step, urn);
    for (const output of Object.values(step.outputs)) this.producers.set(output, id);
  }

  private prune(step: proto.PTransform): void {
    for (const id of step.subtransforms.splice(0)) {
      this.prune(this.descriptor.transforms[id]!);
      delete this.descriptor.transforms[id];
    }
  }
}

/** A ParDo that has a replacement goes by its DoFn's URN. */
function urnOf({ spec }: proto.PTransform): string {
  if (spec?.urn !== PAR_DO_URN) return spec?.urn ?? '';
  const urn = proto.ParDoPayload.fromBinary(spec.payload).doFn?.urn ?? '';
  return replacements.has(urn) ? urn : PAR_DO_URN;
}

function refuseUnsupported(step: proto.PTransform, urn: string): void {
  const hasSideInputs = urn === PAR_DO_URN && Object.keys(step.inputs).length > 1;
  if (SHARED_OPERATORS.includes(urn) && !hasSideInputs) return;
  const what = hasSideInputs ? 'side inputs' : urn;
  throw new UsageError(`The direct runner does not support ${what} (step ${step.uniqueName}).`);
}
