import type { protos, v1 } from '@google-cloud/pubsub';
import { messageOf } from '../../contract/errors.js';
import { DAY_MS } from '../../model/time/duration.js';
import { isTransient } from './connection.js';
import { toDelivery, type Delivery } from './delivery.js';

type PullRequest = protos.google.pubsub.v1.IStreamingPullRequest;
type PullResponse = protos.google.pubsub.v1.IStreamingPullResponse;

export interface PullListener {
  onDeliveries(deliveries: Delivery[]): void;
  /** Until now, Pub/Sub may have been leasing messages to a stream that is broken. */
  onInterrupted(): void;
  onFailure(error: unknown): void;
}

const MAX_BACKOFF_MS = 4000;
/** The client's default would cut a healthy stream every 15 minutes. */
const STREAM_TIMEOUT_MS = 7 * DAY_MS;
/** Pub/Sub ends streams as a routine, in these words, after what it had sent on them. */
const ROUTINE_END = /closed for an expected reason|code=8a75/;

/** One streaming pull, opened again whenever it ends for a passing reason. */
export class PullStream {
  /** Undefined between two attempts, and after `stop`. */
  call: ReturnType<v1.SubscriberClient['streamingPull']> | undefined;
  private backoffMs = 0;
  private reopening: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: v1.SubscriberClient,
    private readonly request: PullRequest,
    private readonly listener: PullListener,
  ) {
    this.open();
  }

  stop(): void {
    clearTimeout(this.reopening);
    const { call } = this;
    this.call = undefined;
    call?.cancel();
  }

  private open(): void {
    const { request, listener } = this;
    const routing = `subscription=${encodeURIComponent(request.subscription!)}`;
    const otherArgs = { headers: { 'x-goog-request-params': routing } };
    const call = (this.call = this.client.streamingPull({ otherArgs, timeout: STREAM_TIMEOUT_MS }));
    const openedMs = Date.now();
    const onEnd = (error?: unknown) => {
      if (this.call !== call) return;
      this.stop();
      if (error !== undefined && !isTransient(error)) return listener.onFailure(error);
      const isRoutine = ROUTINE_END.test(messageOf(error)) && !call.isPaused();
      if (!isRoutine) listener.onInterrupted();
      if (Date.now() - openedMs > MAX_BACKOFF_MS) this.backoffMs = 0;
      this.backoffMs = Math.min(this.backoffMs * 2 + 100, MAX_BACKOFF_MS);
      this.reopening = setTimeout(() => {
        if (!isRoutine) listener.onInterrupted();
        this.open();
      }, this.backoffMs);
    };
    call.on('error', onEnd).on('end', onEnd);
    call.on('data', ({ receivedMessages }: PullResponse) =>
      listener.onDeliveries((receivedMessages ?? []).map(toDelivery)),
    );
    call.write(request);
  }
}
