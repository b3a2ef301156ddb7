import { isUtf8 } from 'node:buffer';
import type { protos } from '@google-cloud/pubsub';
import type { InputRecord, Rejection } from '../../formats/input.js';

/** One delivery of a message. A redelivery has the same `position` and another `ackId`. */
export interface Delivery {
  ackId: string;
  bytes: number;
  record: InputRecord & { position: string; arrivalMs: number };
}

const NOT_TEXT: Rejection = {
  reason: 'unreadable',
  message: 'The message is not UTF-8 text, so it is kept as base64. Publish JSON in UTF-8.',
};

export function toDelivery({ ackId, message }: protos.google.pubsub.v1.IReceivedMessage): Delivery {
  return { ackId: ackId!, bytes: message!.data?.length ?? 0, record: recordOf(message!) };
}

export function recordOf(message: protos.google.pubsub.v1.IPubsubMessage): Delivery['record'] {
  const { messageId, publishTime, attributes, data } = message;
  const body = Buffer.isBuffer(data) ? data : Buffer.from(data ?? '');
  const isText = isUtf8(body);
  const record: Delivery['record'] = {
    position: messageId!,
    text: isText ? body.toString().replace(/^\uFEFF/, '') : body.toString('base64'),
    arrivalMs: Number(publishTime!.seconds) * 1000 + Math.floor((publishTime!.nanos ?? 0) / 1e6),
  };
  if (attributes && Object.keys(attributes).length > 0) record.attributes = attributes;
  if (!isText) record.rejection = NOT_TEXT;
  return record;
}

/** What the catalog and each event give as their source. */
export function subscriptionLabel(path: string): string {
  return `pubsub:${path}`;
}
