import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { v1 } from '@google-cloud/pubsub';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import { connectPubSub, PullStream } from '../../dist/sources/pubsub/index.js';
import { workspace } from '../support/cli.js';
import { start, until } from '../support/kill.js';

const CONTRACT = { events: { time: 't' }, consumers: { main: { window: '1m' } } };
const RUN = ['run', 'c.json', '--subscription', 'projects/shop/subscriptions/tills'];

/** A loopback server that answers every call with one status. */
async function refusing(t, code, details = 'refused') {
  const server = new Server();
  const same = (bytes) => bytes;
  const refusal = { code, details };
  const serve = (method, handler, type) =>
    server.register(`/google.pubsub.v1.${method}`, handler, same, same, type);
  serve('Subscriber/GetSubscription', (_, reply) => reply(refusal), 'unary');
  serve('Publisher/Publish', (_, reply) => reply(refusal), 'unary');
  serve('Subscriber/StreamingPull', (call) => call.emit('error', refusal), 'bidi');
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind('127.0.0.1:0', ServerCredentials.createInsecure());
  t.after(() => server.forceShutdown());
  return `127.0.0.1:${port}`;
}

describe('a failure of Pub/Sub names its fix', { concurrency: 2 }, () => {
  const publish = ['publish', '--generate', 'market', '--topic', 'projects/shop/topics/tills'];
  for (const { name, args = RUN, code = status.INTERNAL, hasEmulator = true, exit = 1, fix } of [
    { name: 'no right to pull', code: status.PERMISSION_DENIED, fix: /roles\/pubsub\.subscriber/ },
    {
      name: 'no right to publish',
      args: publish,
      code: status.PERMISSION_DENIED,
      fix: /roles\/pubsub\.publisher/,
    },
    { name: 'stale credentials', code: status.UNAUTHENTICATED, fix: /application-default login/ },
    {
      name: 'no credentials',
      hasEmulator: false,
      fix: /No Google credentials.*application-default login/,
    },
    { name: 'no service', code: status.UNAVAILABLE, fix: /Cannot reach Pub\/Sub at 127\.0\.0\.1/ },
    { name: 'no project', args: [...RUN.slice(0, 3), 'tills'], exit: 2, fix: /Add --project/ },
  ]) {
    test(name, async (t) => {
      const { dir, write } = workspace(t);
      write('c.json', CONTRACT);
      const endpoint = await refusing(t, code);
      const env = {
        HOME: dir,
        CLOUDSDK_CONFIG: dir,
        GOOGLE_APPLICATION_CREDENTIALS: '',
        GOOGLE_CLOUD_PROJECT: '',
        PUBSUB_PROJECT_ID: '',
        PUBSUB_EMULATOR_HOST: endpoint,
      };
      const flags = hasEmulator ? [] : ['--pubsub-endpoint', endpoint];
      const ended = await start([...args, ...flags], { cwd: dir, env }).ended;
      const message = ended.stderr.replace(/^Watermarks wait .*\n/, '').trim();
      assert.match(message, fix);
      assert.equal(message.split('\n').length, 1, message);
      assert.equal(ended.status, exit);
    });
  }
});

for (const [details, isInterruption] of [
  ['The StreamingPull stream closed for an expected reason and should be recreated', false],
  ['Connection dropped', true],
]) {
  test(`a stream is opened again after "${details}"`, async (t) => {
    process.env.PUBSUB_EMULATOR_HOST = await refusing(t, status.UNAVAILABLE, details);
    const { path, clientOptions } = await connectPubSub('subscription', { name: RUN[3] });
    const client = new v1.SubscriberClient(clientOptions);
    const [pull, onInterrupted] = [t.mock.method(client, 'streamingPull'), t.mock.fn()];
    const stream = new PullStream(client, { subscription: path }, { onInterrupted });
    await until('a second stream', () => pull.mock.callCount() > 1);
    stream.stop();
    await client.close();
    assert.equal(onInterrupted.mock.callCount() > 0, isInterruption);
  });
}
