import { proto } from '../../dist/runners/index.js';

/** Looks into a pipeline proto by the names of its steps. */
export function inspect(pipeline) {
  const { transforms, pcollections, windowingStrategies, environments } = pipeline.components;
  const steps = new Map(Object.values(transforms).map((step) => [step.uniqueName, step]));
  const outputOf = (name) => pcollections[Object.values(steps.get(name).outputs)[0]];
  return {
    steps,
    outputOf,
    strategyOf: (name) => windowingStrategies[outputOf(name).windowingStrategyId],
    read: proto.PubSubReadPayload.fromBinary(steps.get('Read/PubSub').spec.payload),
    images: Object.values(environments).map(
      ({ payload }) => proto.DockerPayload.fromBinary(payload).containerImage,
    ),
    /** Our DoFns, each as its name and config. */
    doFns: [...steps.values()]
      .filter(({ spec }) => spec?.urn === 'beam:transform:pardo:v1')
      .map(({ spec }) => proto.ParDoPayload.fromBinary(spec.payload).doFn)
      .filter(({ urn }) => urn.startsWith('latemark:dofn'))
      .map(({ payload }) => JSON.parse(Buffer.from(payload).toString())),
  };
}
