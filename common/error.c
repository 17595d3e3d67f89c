#include "common/error.h"

GQuark
annals_error_quark(void)
{
	return g_quark_from_static_string("annals-error");
}
