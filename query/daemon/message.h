/*
 * query/daemon/message.h - what a command and its daemon say to each other
 *
 * A connection carries one request and at most one reply. Each is an object,
 * packed by common/json/pack.h, after which its sender ends the stream.
 *
 *	request: project, settings, tool, args, notes, for_person
 *	reply:   args, notes, and result; or else code, message and refusal?
 *
 * The daemon reads no project's file. It gets the settings that the command
 * read there. So it serves every project, and never with stale settings.
 *
 * The arguments come back because a tool may settle some of them for its
 * printer. A daemon that hangs up without a reply leaves the call to the
 * command. While it works it sends heartbeats, which are zero bytes.
 */
#pragma once

#include "common/daemon/sockets.h"
#include "common/json/fields.h"

gboolean daemon_send(Descriptor connection, const json_t *message);

/* Never blocks. */
void daemon_send_heartbeat(Descriptor connection);

/* NULL if the peer hung up before the message's end, or fell silent. */
json_t *daemon_receive(Descriptor connection);
