import type { ClientHttp2Session, IncomingHttpHeaders, ServerHttp2Stream } from 'node:http2';

/** Passes one gRPC call on, with its trailers. */
export function forward(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, upstream: ClientHttp2Session): void {
  const forwarded = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
  let trailers = {};
  forwarded.on('trailers', (received) => (trailers = received));
  forwarded.on('response', (response) => {
    if (stream.destroyed) return;
    const endStream = 'grpc-status' in response;
    stream.respond(response, { endStream, waitForTrailers: !endStream });
    if (!endStream) forwarded.pipe(stream);
  });
  stream.on('wantTrailers', () => stream.sendTrailers(trailers)).on('close', () => forwarded.close());
  stream.pipe(forwarded);
}
