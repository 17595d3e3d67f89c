#include "indexer/robot.h"

#include "common/mail/robot.h"
#include "indexer/phrase.h"

static Phrase robot = { .pattern = ROBOT_PATTERN };

gboolean
sender_is_robot(Span sender)
{
	return sender.size > 0 && phrase_is_in(&robot, sender);
}
