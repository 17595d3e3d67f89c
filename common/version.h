/*
 * common/version.h - the version of both programs
 */
#pragma once

#define ANNALS_VERSION "0.1.0"
