"""Puts TLS before a PostgreSQL socket, on a loopback port that it prints.

    tls_proxy.py SOCKET CERTIFICATE KEY
"""

import asyncio
import contextlib
import ssl
import struct
import sys

SSL_REQUEST = struct.pack("!ii", 8, 80877103)


async def relay(source, sink):
    with contextlib.closing(sink), contextlib.suppress(OSError):
        while piece := await source.read(1 << 16):
            sink.write(piece)
            await sink.drain()


async def serve(from_client, to_client):
    from_server, to_server = await asyncio.open_unix_connection(sys.argv[1])
    opening = await from_client.readexactly(len(SSL_REQUEST))
    if opening == SSL_REQUEST:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(sys.argv[2], sys.argv[3])
        to_client.write(b"S")
        await to_client.start_tls(context)
    else:
        to_server.write(opening)  # A request to cancel comes in the clear.
    await asyncio.gather(relay(from_client, to_server), relay(from_server, to_client))


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
