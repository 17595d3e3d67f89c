/*
 * common/mail/robot.h - the names and addresses that programs send mail from
 */
#pragma once

/*
 * For PCRE and for SQL, in any case. Only the part before an "@" counts: people
 * have addresses at noreply hosts.
 */
#define ROBOT_PATTERN                                                          \
	"^([^@]*[^a-z@])?(bot|robot|syzbot|patchwork|no-?reply|do-?not-?reply|mailer-daemon)([^a-z]|$)"
