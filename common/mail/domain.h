/*
 * common/mail/domain.h - whether a dotted name is a host's
 *
 * libpsl's built-in copy of the Public Suffix List says which top-level domains
 * exist. Any thread may call this.
 */
#pragma once

#include "common/span.h"

typedef enum {
	DOMAIN_NONE,	/* "inode.c" */
	DOMAIN_OR_FILE, /* "build.sh": St Helena's, but far more often a file */
	DOMAIN_REAL,	/* "example.org" */
} DomainKind;

DomainKind domain_kind(Span name);
