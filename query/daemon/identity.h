/*
 * query/daemon/identity.h - which daemon may answer this command
 *
 * A daemon gets all its settings in its environment, and its socket is named
 * after that environment. So a command finds only a daemon that it could have
 * started itself, and a new setting needs no thought here.
 */
#pragma once

#include <glib.h>

/* Where a daemon finds the name of its own socket. */
#define DAEMON_SOCKET_VARIABLE "ANNALS_DAEMON_SOCKET"

/* The running program, even if its file has been replaced since. */
#define OWN_PROGRAM "/proc/self/exe"

/* The settings in force, and the variables that our libraries read. */
GStrv daemon_environment(void);

/*
 * A digest of that environment, of the program's build, and of the files that
 * hold further settings. The caller frees it.
 */
char *daemon_socket_name(GStrv environment);
