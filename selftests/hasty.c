// SPDX-License-Identifier: GPL-2.0
/*
 * usage: hasty SECONDS
 *
 * Waits for a semaphore from three functions. At first calmly() waits a hundred times a second.
 * Then often() and seldom() take turns as fast as they can, for so many SECONDS. At the end, the
 * program prints each function's count of waits as "FUNCTION COUNT".
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "traffic.h"

#define CALM_WAITS 100

static __attribute__((noipa)) int wait_in_vain(int count)
{
	int run = open(TRAFFIC_FILE, O_RDWR);

	if (run < 0 || dprintf(run, "flood locks count=%d among=1", count) < 0 || close(run))
		err(1, "%s", TRAFFIC_FILE);
	return count;
}

/* The sums keep each of these from ending in a jump, which would leave no frame. */
static __attribute__((noipa)) void calmly(long *waits) { *waits += wait_in_vain(1); }
static __attribute__((noipa)) void often(long *waits) { *waits += wait_in_vain(9); }
static __attribute__((noipa)) void seldom(long *waits) { *waits += wait_in_vain(3); }

int main(int argc, char **argv)
{
	long waits[3] = {};

	if (argc != 2)
		errx(2, "usage: hasty SECONDS");
	while (waits[0] < CALM_WAITS) {
		calmly(&waits[0]);
		usleep(10000);
	}
	/* lockstat scales each second by itself, and no second is to have both paces. */
	sleep(2);
	for (time_t end = time(NULL) + atoi(argv[1]); time(NULL) <= end;) {
		often(&waits[1]);
		seldom(&waits[2]);
	}
	printf("calmly %ld\noften %ld\nseldom %ld\n", waits[0], waits[1], waits[2]);
	return 0;
}
