/*
 * indexer/git/netrc.h - logins from ~/.netrc
 *
 * libcurl reads that file itself, but offers no way to ask what is in it.
 */
#pragma once

#include <glib.h>

typedef struct {
	char *user, *password;
} Login;

/* The login for the host of a URL, or NULL. */
Login *netrc_find(const char *url);
void login_free(Login *login);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)
