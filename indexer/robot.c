#include "indexer/robot.h"

#include "indexer/phrase.h"

/* Only the part before an "@" counts: people have addresses at noreply hosts.
 */
static Phrase robot = {
	.pattern =
		"^([^@]*[^a-z@])?(bot|robot|syzbot|patchwork|no-?reply|do-?not-?reply|mailer-daemon)([^a-z]|\\z)"
};

gboolean
sender_is_robot(Span sender)
{
	return sender.size > 0 && phrase_is_in(&robot, sender);
}
