import { once } from 'node:events';
import { connect, constants, createServer } from 'node:http2';
import { Transform } from 'node:stream';

const slowed = (bytesPerMs) =>
  new Transform({
    transform: (chunk, _, done) => setTimeout(done, chunk.length / bytesPerMs, null, chunk),
  });

/**
 * A gRPC proxy on loopback that can be cut or slowed. It cancels the calls of a client that vanishes: the
 * Pub/Sub emulator would go on leasing messages to that client's streams.
 */
export async function startLink(port, { bytesPerMs = Infinity } = {}) {
  const upstream = connect(`http://127.0.0.1:${port}`).on('error', () => {});
  const sessions = new Set();
  let isCut = false;
  const server = createServer().on('session', (session) => {
    if (isCut) return session.destroy();
    sessions.add(session.on('close', () => sessions.delete(session)));
  });
  server.on('stream', (stream, headers) => {
    const call = upstream.request(headers);
    let trailers = {};
    for (const end of [stream, call]) end.on('error', () => {});
    stream.pipe(call);
    stream.on('close', () => call.close(constants.NGHTTP2_CANCEL));
    stream.on('wantTrailers', () => stream.sendTrailers(trailers));
    call.on('trailers', (received) => (trailers = received));
    call.on('response', (reply) => {
      if (stream.destroyed || stream.closed) return;
      const endStream = 'grpc-status' in reply;
      stream.respond(reply, { endStream, waitForTrailers: !endStream });
      if (!endStream) call.pipe(slowed(bytesPerMs)).pipe(stream);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    isCut = true;
    for (const session of sessions) session.destroy();
  };
  return {
    env: { PUBSUB_EMULATOR_HOST: `127.0.0.1:${server.address().port}` },
    cut,
    mend: () => (isCut = false),
    close() {
      cut();
      server.close();
      upstream.destroy();
    },
  };
}
