// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <linux/lockcon.h>

#include "names.h"

#define TYPE(id, name, ...) \
	[LOCKCON_TYPE_##id] = name,
#define CONTEXT(id, name) \
	[LOCKCON_CONTEXT_##id] = name,
#define LOSS(id, name) \
	[LOCKCON_LOSS_##id] = name,

static struct name look_up(const char *const *names, unsigned int nr_names,
			   unsigned int value, const char *prefix)
{
	struct name name;

	if (value < nr_names)
		snprintf(name.text, sizeof(name.text), "%s", names[value]);
	else
		snprintf(name.text, sizeof(name.text), "%s%u", prefix, value);
	return name;
}

struct name type_name(unsigned int type)
{
	static const char *const names[] = { LOCKCON_TYPES(TYPE) };

	return look_up(names, LOCKCON_NR_TYPES, type, "type");
}

/* The family that @type belongs to: "rwsem" for "rwsem:R" and "rwsem:W". */
struct name kind_name(unsigned int type)
{
	struct name name = type_name(type);

	*strchrnul(name.text, ':') = '\0';
	return name;
}

struct name context_name(unsigned int context)
{
	static const char *const names[] = { LOCKCON_CONTEXTS(CONTEXT) };

	return look_up(names, LOCKCON_NR_CONTEXTS, context, "context");
}

struct name loss_name(unsigned int loss)
{
	static const char *const names[] = { LOCKCON_LOSSES(LOSS) };

	return look_up(names, LOCKCON_NR_LOSSES, loss, "loss");
}
