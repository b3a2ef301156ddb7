import { registerOperatorConstructor } from '../sdk.js';
import type { IOperator, OperatorContext, proto } from '../sdk.js';
import { hosts, type Host } from '../step-context.js';
import type { StateEntry, StateWriter } from './state.js';
import type { Timeline } from './timeline.js';

export interface Limits {
  /** Keys times windows, in any one step. */
  maxOpenWindows: number;
  maxPartitions: number;
}

export interface DirectHost extends Host {
  readonly limits: Limits;
  /** The timeline of a transform's input. */
  clockOf(transformId: string): Timeline;
  /** The timeline that a transform which makes its own watermark drives. */
  timelineBelow(transformId: string): Timeline;
}

/** An operator that only the direct runner has. */
export interface DirectOperator extends IOperator {
  save?(writer: StateWriter): void;
  restore?(entries: Iterable<StateEntry>): void;
  /** Acts on restored state, once every step below it has started. */
  catchUp?(): void;
  /** Figures for health. */
  report?(): unknown;
}

export interface OperatorParts {
  transformId: string;
  step: proto.PTransform;
  context: OperatorContext;
  host: DirectHost;
}

/** For a message: the outermost transform that holds the step, which is the one that a user named. */
export function ownerOf({ step }: OperatorParts): string {
  return step.uniqueName.split('/')[0]!.replace(/^consumer:/, 'The consumer ');
}

export interface Replacement {
  /** Whether the steps below it follow its watermark in place of the source's. */
  ownsWatermark?: boolean;
  /** Whether its expansion does the same work, so that the replacement can be turned off. */
  isFastPath?: boolean;
}

/** By the URN of the transform that the direct runner runs as one operator of its own. */
export const replacements = new Map<string, Replacement>();

/** The stock runner and the worker share the SDK's registry, so their URNs must stay theirs. */
export function directUrn(urn: string): string {
  return `latemark:direct:${urn}`;
}

export function replaceOnDirectRunner(
  urn: string,
  create: (parts: OperatorParts) => DirectOperator,
  replacement: Replacement = {},
): void {
  replacements.set(urn, replacement);
  registerOperatorConstructor(directUrn(urn), (transformId, step, context) =>
    create({ transformId, step, context, host: hosts.get(context.descriptor) as DirectHost }),
  );
}
