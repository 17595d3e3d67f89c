/*
 * query/daemon/message.c - one packed value, and the end of the stream
 */
#include "query/daemon/message.h"

#include <errno.h>
#include <sys/socket.h>

#include "common/json/pack.h"

#define READ_BYTES 65536

gboolean
daemon_send(Descriptor connection, const json_t *message)
{
	g_autoptr(GString) bytes = g_string_new(NULL);

	json_pack_bytes(bytes, message);
	for (gsize done = 0; done < bytes->len;) {
		gssize sent = TEMP_FAILURE_RETRY(
			send(connection, bytes->str + done, bytes->len - done,
			     MSG_NOSIGNAL));

		if (sent < 0)
			return FALSE;
		done += (gsize)sent;
	}
	return shutdown(connection, SHUT_WR) == 0;
}

void
daemon_send_heartbeat(Descriptor connection)
{
	send(connection, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

json_t *
daemon_receive(Descriptor connection)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	char block[READ_BYTES];
	gssize size;
	gsize start = 0;

	while ((size = TEMP_FAILURE_RETRY(
			recv(connection, block, sizeof block, 0))) > 0)
		g_string_append_len(bytes, block, size);
	if (size < 0)
		return NULL;
	while (start < bytes->len && bytes->str[start] == '\0')
		start++;
	return json_unpack_bytes(bytes->str + start, bytes->len - start);
}
