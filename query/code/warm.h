/*
 * query/code/warm.h - reads a branch ahead
 *
 * A branch that was searched once is likely to be searched again, for other
 * things. With its files and the trigram index in memory, a search needs the
 * database only to learn that nothing has changed.
 */
#pragma once

#include "query/code/revision.h"

/* Returns at once. It does nothing unless the revision is a branch's head. */
void warm_revision(const Store *store, const Revision *revision);
