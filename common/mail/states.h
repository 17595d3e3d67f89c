/*
 * common/mail/states.h - the states of a series
 *
 * docs/queue.md explains them. Tables and results hold them by name.
 */
#pragma once

/* Those of a series that is still to be dealt with, in whole or in part. */
#define OPEN_STATES                                                            \
	"new", "needs_review", "waiting_on_author", "reviewed", "partly_landed"

#define SERIES_STATES                                                          \
	OPEN_STATES, "accepted", "landed", "reverted", "superseded",           \
		"withdrawn", "rejected", "deferred"

/* The same, as the type of a tool's result. */
#define STATE_TYPE                                                             \
	"(new|needs_review|waiting_on_author|reviewed|partly_landed|accepted"  \
	"|landed|reverted|superseded|withdrawn|rejected|deferred)"
