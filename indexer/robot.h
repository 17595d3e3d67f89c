/*
 * indexer/robot.h - whether a sender is a program
 */
#pragma once

#include "common/span.h"

/* Takes a name, such as "kernel test robot", or an address. */
gboolean sender_is_robot(Span sender);
