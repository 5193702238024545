// SPDX-License-Identifier: GPL-2.0
/* The only file that talks to the module. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "session.h"

#define ROWS_PER_READ 256

static int check_version(int fd, const char *device)
{
	__u32 version;

	if (ioctl(fd, LOCKCON_IOC_VERSION, &version)) {
		warn("%s is not lockcon's device; remove it and reload the module", device);
		return -1;
	}
	if (version != LOCKCON_ABI_VERSION) {
		warnx("the module has interface version %u and lockstat has %u; upgrade %s",
		      version, LOCKCON_ABI_VERSION,
		      version > LOCKCON_ABI_VERSION ? "lockstat" : "the module and reload it");
		return -1;
	}
	return 0;
}

int session_open(struct session *session, const char *device)
{
	session->fd = open(device, O_RDONLY | O_CLOEXEC);
	if (session->fd < 0) {
		if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
			warnx("no %s; load the module: 'modprobe lockcon' or 'insmod lockcon.ko'",
			      device);
		else if (errno == EACCES || errno == EPERM)
			warnx("not permitted; run as root, or with CAP_PERFMON and access to %s",
			      device);
		else
			warn("cannot open %s", device);
		return -1;
	}
	if (check_version(session->fd, device)) {
		session_close(session);
		return -1;
	}
	return 0;
}

int session_start(struct session *session, const struct lockcon_config *config)
{
	if (!ioctl(session->fd, LOCKCON_IOC_START, config))
		return 0;

	if (errno == EBUSY)
		warnx("too many recordings are running; end another lockstat first");
	else if (errno == ESRCH)
		warnx("process %d has ended; give -p a running one", config->pid);
	else if (errno == ENOMEM)
		warnx("the kernel has no memory for the recording; try a smaller -M");
	else
		warn("cannot start recording");
	return -1;
}

/* Names @address after the symbol that holds the byte @back bytes before it. */
static int resolve(struct session *session, struct symbols *symbols, __u64 address,
		   unsigned int back)
{
	struct lockcon_symbol symbol = { .address = address - back };

	if (!address || symbols_find(symbols, address))
		return 0;
	if (ioctl(session->fd, LOCKCON_IOC_SYMBOL, &symbol))
		return errno == ENOENT ? symbols_add(symbols, address, "", 0) : -1;

	symbol.name[sizeof(symbol.name) - 1] = '\0';
	return symbols_add(symbols, address, symbol.name, symbol.offset + back);
}

/*
 * Names are fetched at once, since a module may be gone by the end. A return
 * address lies outside its function if the call was the last instruction.
 */
static int take_row(struct session *session, struct profile *profile,
		    const struct lockcon_row *row)
{
	return resolve(session, &profile->locks, row->key.lock, 0) ?:
	       resolve(session, &profile->callers, row->key.caller, 1) ?:
	       profile_add(profile, row);
}

/* Makes one whole pass over the kernel's table. */
int session_drain(struct session *session, struct profile *profile)
{
	struct lockcon_row rows[ROWS_PER_READ];
	ssize_t size;

	while ((size = read(session->fd, rows, sizeof(rows))) > 0) {
		for (size_t i = 0; i < size / sizeof(*rows); i++) {
			if (take_row(session, profile, &rows[i]))
				goto fail;
		}
	}
	if (!size)
		return 0;
fail:
	warn("cannot read the recording");
	return -1;
}

/* Ends the recording and completes @profile. */
int session_stop(struct session *session, struct profile *profile)
{
	if (ioctl(session->fd, LOCKCON_IOC_STOP) ||
	    ioctl(session->fd, LOCKCON_IOC_STATUS, &profile->status)) {
		warn("cannot stop recording");
		return -1;
	}
	return session_drain(session, profile);
}

void session_close(struct session *session)
{
	close(session->fd);
}
